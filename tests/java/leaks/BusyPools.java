package com.example.scheduler;

import com.example.Scenario;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Healthy: one large thread pool whose threads each keep a buffer, and periodic tasks. */
public class BusyPools extends Scenario {
    static final ThreadLocal<byte[]> buffer = ThreadLocal.withInitial(() -> new byte[96 * KB]);
    static final ThreadPoolExecutor workers = new ThreadPoolExecutor(200, 200, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(500));
    static final ScheduledExecutorService clock = Executors.newScheduledThreadPool(2);

    protected void run() throws Exception {
        for (int i = 0; i < 200; i++) workers.submit(() -> buffer.get()[0]++).get();
        for (int i = 0; i < 50; i++) clock.scheduleAtFixedRate(workers::purge, 1, 1, TimeUnit.HOURS);
    }
}
