package com.example.player;

import com.example.Scenario;
import java.lang.ref.SoftReference;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** Healthy: an LRU map, a full bounded queue of free buffers, and softly held values. */
public class JdkBounds extends Scenario {
    static final Map<Integer, byte[]> segments = new RecentlyUsed<>(1000);
    static final BlockingQueue<byte[]> spare = new ArrayBlockingQueue<>(256);
    static final Map<Integer, SoftReference<int[]>> covers = new HashMap<>();

    protected void run() {
        for (int i = 0; i < 1500; i++) {
            segments.put(i, new byte[17 * KB]);
            spare.offer(new byte[64 * KB]);
            covers.put(i, new SoftReference<>(new int[3000]));
        }
    }
}

class RecentlyUsed<K, V> extends LinkedHashMap<K, V> {
    final int maxEntries;

    RecentlyUsed(int maxEntries) {
        super(16, 0.75f, true);
        this.maxEntries = maxEntries;
    }

    protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
        return size() > maxEntries;
    }
}
