package com.example.auction;

import com.example.Scenario;
import java.util.Timer;
import java.util.TimerTask;

/** A Timer keeps cancelled tasks, and all that they refer to, until it is purged. */
public class CancelledTimerTasks extends Scenario {
    static final Auctioneer auctioneer = new Auctioneer();

    protected void run() {
        auctioneer.open(new Lot(), 3_600_000);
        for (int i = 0; i < 1500; i++) auctioneer.sell(auctioneer.open(new Lot(), 86_400_000));
    }
}

class Lot {
    final long[] bids = new long[1000];
    boolean withdrawn;
}

class Auctioneer {
    final Timer clock = new Timer("auction-clock");

    TimerTask open(Lot lot, long millis) {
        TimerTask expiry = new TimerTask() {
            public void run() {
                lot.withdrawn = true;
            }
        };
        clock.schedule(expiry, millis);
        return expiry;
    }

    void sell(TimerTask expiry) {
        expiry.cancel();
        if (Scenario.fixed) clock.purge();
    }
}
