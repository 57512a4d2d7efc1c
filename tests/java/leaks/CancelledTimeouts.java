package com.example.rpc;

import com.example.Scenario;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Each call cancels its timeout, which stays in the scheduler's queue until it is due. */
public class CancelledTimeouts extends Scenario {
    static final RpcClient client = new RpcClient();

    protected void run() {
        client.deadlines.setRemoveOnCancelPolicy(fixed);
        for (int i = 0; i < 130_000; i++) client.call();
    }
}

class RpcClient {
    final ScheduledThreadPoolExecutor deadlines = new ScheduledThreadPoolExecutor(1);
    int timedOut;

    void call() {
        deadlines.schedule(() -> timedOut++, 6, TimeUnit.HOURS).cancel(false);
    }
}
