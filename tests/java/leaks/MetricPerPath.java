package com.example.monitoring;

import com.codahale.metrics.Histogram;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.UniformReservoir;
import com.example.Scenario;

/** The name of a Dropwizard metric has the request's path in it, with its id. */
public class MetricPerPath extends Scenario {
    static final RequestStatistics statistics = new RequestStatistics();

    protected void run() {
        for (int i = 0; i < 2200; i++) statistics.record("/users/" + (fixed ? "{id}" : i), i % 90);
    }
}

class RequestStatistics {
    final MetricRegistry registry = new MetricRegistry();

    void record(String path, int millis) {
        registry.histogram("latency." + path, () -> new Histogram(new UniformReservoir())).update(millis);
    }
}
