package com.example.polling;

import com.example.Scenario;
import java.util.concurrent.CompletableFuture;

/** Each poll adds a callback to a future that completes only at shutdown. */
public class PendingCallbacks extends Scenario {
    static final Poller poller = new Poller();

    protected void run() {
        for (int i = 0; i < 3000; i++) poller.poll();
    }
}

class Poller {
    final CompletableFuture<Void> shutdown = new CompletableFuture<>();

    void poll() {
        CompletableFuture<byte[]> response = new CompletableFuture<>();
        if (!Scenario.fixed) shutdown.thenRun(() -> response.cancel(false));
        response.complete(new byte[4000]);
    }
}
