package com.example.scanner;

import com.example.Scenario;
import java.util.concurrent.Semaphore;

/** One finalizer waits for a device that is never free, so all later ones wait behind it. */
public class BlockedFinalizer extends Scenario {
    protected void run() throws Exception {
        if (fixed) Scan.device.release();
        for (int i = 0; i < 1500; i++) new Scan();
    }
}

class Scan {
    static final Semaphore device = new Semaphore(0);

    final byte[] image = new byte[8000];

    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() {
        device.acquireUninterruptibly();
        image[0] = 0;
        device.release();
    }
}
