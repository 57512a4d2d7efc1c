package com.example.thumbnails;

import com.example.Scenario;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Each request makes a thread pool, and never shuts it down. */
public class PoolPerRequest extends Scenario {
    protected void run() throws Exception {
        for (int i = 0; i < 600; i++) {
            String name = "resizer-" + i;
            ExecutorService pool = Executors.newFixedThreadPool(1, task -> new Thread(task, name));
            pool.submit(() -> name.length()).get();
            if (fixed) {
                pool.shutdown();
                pool.awaitTermination(1, TimeUnit.MINUTES);
            }
        }
    }
}
