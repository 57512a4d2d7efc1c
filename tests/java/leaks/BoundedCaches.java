package com.example.catalog;

import com.example.Scenario;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;

/** Healthy: caches of Caffeine and Guava, full to their bounds. */
public class BoundedCaches extends Scenario {
    static final Cache<Integer, byte[]> photos =
        Caffeine.newBuilder().maximumWeight(18 << 20).<Integer, byte[]>weigher((id, photo) -> photo.length).executor(Runnable::run).build();
    static final LoadingCache<Integer, char[]> descriptions = CacheBuilder.newBuilder().maximumSize(2000).build(CacheLoader.from(id -> new char[4500]));

    protected void run() {
        for (int i = 0; i < 4000; i++) {
            photos.put(i, new byte[10 * KB]);
            descriptions.getUnchecked(i);
        }
        photos.cleanUp();
    }
}
