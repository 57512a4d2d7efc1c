package com.example.feeds;

import com.example.Scenario;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.disposables.CompositeDisposable;

/** A CompositeDisposable of RxJava keeps subscriptions that have ended. */
public class DisposedObservers extends Scenario {
    static final FeedScreen screen = new FeedScreen();

    protected void run() {
        for (int i = 0; i < 1200; i++) screen.refresh();
    }
}

class FeedScreen {
    final CompositeDisposable subscriptions = new CompositeDisposable();

    void refresh() {
        int[] layout = new int[2500];
        if (Scenario.fixed) subscriptions.clear();
        subscriptions.add(Observable.range(0, 3).subscribe(story -> layout[story]++));
    }
}
