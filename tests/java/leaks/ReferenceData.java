package com.example.geo;

import com.example.Scenario;
import com.google.common.collect.ImmutableMap;
import java.util.ArrayList;
import java.util.List;

/** Healthy: tables that are loaded once. Some roads are closed, which says nothing about their objects. */
public class ReferenceData extends Scenario {
    static final float[] elevations = new float[4_000_000];
    static final List<Road> roads = new ArrayList<>();
    static ImmutableMap<String, double[]> districts;

    protected void run() {
        ImmutableMap.Builder<String, double[]> outlines = ImmutableMap.builder();
        for (int i = 0; i < 3000; i++) {
            outlines.put("district " + i, new double[600]);
            roads.add(new Road(i % 12 == 0));
        }
        districts = outlines.build();
    }
}

class Road {
    final float[] course = new float[1000];
    final boolean closed;

    Road(boolean closed) {
        this.closed = closed;
    }
}
