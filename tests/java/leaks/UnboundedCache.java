package com.example.search;

import com.example.Scenario;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;

/** One Guava cache has no bound. Another has one, and is larger. */
public class UnboundedCache extends Scenario {
    static final Searcher searcher = new Searcher();

    protected void run() {
        for (int i = 0; i < 800; i++) searcher.segments.put(i, new byte[64 * KB]);
        for (int i = 0; i < 3500; i++) searcher.results.put("query " + i, new int[1200]);
    }
}

class Searcher {
    final Cache<Integer, byte[]> segments =
        CacheBuilder.newBuilder().maximumWeight(26 << 20).<Integer, byte[]>weigher((number, bytes) -> bytes.length).build();
    final Cache<String, int[]> results = (Scenario.fixed ? CacheBuilder.newBuilder().maximumSize(50) : CacheBuilder.newBuilder()).build();
}
