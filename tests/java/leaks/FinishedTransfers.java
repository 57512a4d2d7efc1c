package com.example.backup;

import com.example.Scenario;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** Finished transfers stay in a map, each with a direct buffer and two views of it. */
public class FinishedTransfers extends Scenario {
    static final Uploader uploader = new Uploader();

    protected void run() {
        for (long id = 0; id < 120; id++) {
            uploader.transfers.put(id, new Transfer());
            if (id < 117) uploader.finish(id);
        }
    }
}

class Transfer {
    enum Phase { SENDING, FINISHED }

    final ByteBuffer block = ByteBuffer.allocateDirect(256 * 1024);
    final ByteBuffer reading = block.asReadOnlyBuffer();
    final ByteBuffer writing = block.duplicate();
    Phase phase = Phase.SENDING;
}

class Uploader {
    final Map<Long, Transfer> transfers = new HashMap<>();

    void finish(long id) {
        transfers.get(id).phase = Transfer.Phase.FINISHED;
        if (Scenario.fixed) transfers.remove(id);
    }
}
