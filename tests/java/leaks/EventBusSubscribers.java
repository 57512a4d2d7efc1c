package com.example.mail;

import com.example.Scenario;
import com.google.common.eventbus.EventBus;
import com.google.common.eventbus.Subscribe;

/** Dialogs subscribe to a Guava EventBus, and are disposed of without leaving it. */
public class EventBusSubscribers extends Scenario {
    protected void run() {
        for (int i = 0; i < 500; i++) {
            PreviewDialog dialog = new PreviewDialog();
            if (i % 100 != 0) dialog.dispose();
        }
        Desktop.events.post("refresh");
    }
}

class Desktop {
    static final EventBus events = new EventBus();
}

class PreviewDialog {
    final int[] pixels = new int[6000];
    boolean disposed;

    PreviewDialog() {
        Desktop.events.register(this);
    }

    @Subscribe
    public void on(String event) {
        if (!disposed) pixels[0]++;
    }

    void dispose() {
        disposed = true;
        if (Scenario.fixed) Desktop.events.unregister(this);
    }
}
