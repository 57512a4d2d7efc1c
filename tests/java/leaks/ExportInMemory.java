package com.example.export;

import com.example.Scenario;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** An export gathers all its rows in a local variable, where it should write each page out. */
public class ExportInMemory extends Scenario {
    protected void run() throws Exception {
        CsvExport export = new CsvExport();
        new Thread(export::gather, "export").start();
        export.waiting.await();
    }
}

class Row {
    final long[] cells = new long[400];
}

class CsvExport {
    final CountDownLatch waiting = new CountDownLatch(1);

    void gather() {
        List<Row> rows = new ArrayList<>();
        while (true) {
            for (int page = 0; page < 60; page++) {
                if (Scenario.fixed) rows.clear();
                for (int i = 0; i < 100; i++) rows.add(new Row());
            }
            waiting.countDown();
            while (!rows.isEmpty()) LockSupport.park();
        }
    }
}
