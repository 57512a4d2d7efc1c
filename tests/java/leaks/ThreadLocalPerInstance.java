package com.example.codec;

import com.example.Scenario;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Each decoder has a ThreadLocal of its own, whose value leads back to it, so a pool's threads keep them all. */
public class ThreadLocalPerInstance extends Scenario {
    static final ExecutorService workers = Executors.newFixedThreadPool(4);

    protected void run() throws Exception {
        for (int i = 0; i < 800; i++) workers.submit(() -> new Decoder().decode()).get();
    }
}

class Decoder {
    final ThreadLocal<Scratch> scratch = ThreadLocal.withInitial(Scratch::new);
    int frames;

    class Scratch {
        final short[] samples = new short[8000];

        void fill() {
            samples[frames++] = 1;
        }
    }

    void decode() {
        scratch.get().fill();
        if (Scenario.fixed) scratch.remove();
    }
}
