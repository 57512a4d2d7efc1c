package com.example.editor;

import com.example.Scenario;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;

/** The values of a WeakHashMap refer to their keys, so no entry is ever cleared. */
public class WeakKeys extends Scenario {
    static final SpellChecker checker = new SpellChecker();

    protected void run() throws Exception {
        for (int i = 0; i < 900; i++) checker.check(new Manuscript());
        System.gc();
        Thread.sleep(200);
        checker.check(new Manuscript());
    }
}

class Manuscript {
    final char[] text = new char[4000];
}

class Markup {
    final Object source;
    final int[] mistakes = new int[1200];

    Markup(Manuscript manuscript) {
        source = Scenario.fixed ? new WeakReference<>(manuscript) : manuscript;
    }
}

class SpellChecker {
    final Map<Manuscript, Markup> markups = new WeakHashMap<>();

    Markup check(Manuscript manuscript) {
        return markups.computeIfAbsent(manuscript, Markup::new);
    }
}
