package com.example.tracing;

import com.example.Scenario;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Requests add spans to a list in a ThreadLocal, and nothing resets it between them. */
public class ThreadLocalTrail extends Scenario {
    static final ExecutorService workers = Executors.newFixedThreadPool(8);

    protected void run() throws Exception {
        for (int i = 0; i < 8000; i++) workers.submit(Tracer::request).get();
    }
}

class Span {
    final byte[] tags = new byte[2200];
}

class Tracer {
    static final ThreadLocal<List<Span>> spans = ThreadLocal.withInitial(ArrayList::new);

    static void request() {
        spans.get().add(new Span());
        if (Scenario.fixed) spans.remove();
    }
}
