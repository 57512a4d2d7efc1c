package com.example.maps;

import com.example.Scenario;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;

/** The keys of a Caffeine cache with no bound lack equals, so every lookup misses. A bounded cache beside it is larger. */
public class CaffeineKeys extends Scenario {
    static final Navigator navigator = new Navigator();

    protected void run() {
        for (int i = 0; i < 1000; i++) navigator.tiles.get(i, tile -> new byte[40 * KB]);
        navigator.tiles.cleanUp();
        for (int i = 0; i < 2500; i++) navigator.routes.get(new Trip(i % 5, i % 8), trip -> new float[1000]);
    }
}

class Trip {
    final int from;
    final int to;

    Trip(int from, int to) {
        this.from = from;
        this.to = to;
    }

    public boolean equals(Object other) {
        return Scenario.fixed ? other instanceof Trip && ((Trip) other).from == from && ((Trip) other).to == to : this == other;
    }

    public int hashCode() {
        return Scenario.fixed ? 31 * from + to : super.hashCode();
    }
}

class Navigator {
    final Cache<Integer, byte[]> tiles = Caffeine.newBuilder().maximumSize(600).executor(Runnable::run).build();
    final Cache<Trip, float[]> routes = Caffeine.newBuilder().build();
}
