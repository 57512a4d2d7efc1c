package com.example.audit;

import com.example.Scenario;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** An exception has ended the only thread that takes from a queue. */
public class DeadConsumer extends Scenario {
    static final AuditLog log = new AuditLog();

    protected void run() throws Exception {
        log.writer.setUncaughtExceptionHandler((thread, failure) -> { });
        log.writer.start();
        for (int i = 0; i < 6000; i++) log.pending.put(new AuditRecord(i == 10 ? 0 : 2000));
        while (log.writer.isAlive() && !log.pending.isEmpty()) Thread.sleep(5);
    }
}

class AuditRecord {
    final byte[] body;

    AuditRecord(int length) {
        body = new byte[length];
    }
}

class AuditLog {
    final BlockingQueue<AuditRecord> pending = new LinkedBlockingQueue<>();
    final Thread writer = new Thread(this::drain, "audit-writer");
    long checksum;

    void drain() {
        while (true) {
            try {
                checksum += pending.take().body[0];
            } catch (InterruptedException stop) {
                return;
            } catch (RuntimeException failure) {
                if (!Scenario.fixed) throw failure;
            }
        }
    }
}
