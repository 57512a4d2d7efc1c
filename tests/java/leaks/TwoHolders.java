package com.example.chat;

import com.example.Scenario;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.Multimap;
import java.util.ArrayList;
import java.util.List;

/** Closed conversations stay in both a Guava multimap and a list of listeners. */
public class TwoHolders extends Scenario {
    static final Rooms rooms = new Rooms();
    static final Typing typing = new Typing();

    protected void run() {
        for (int i = 0; i < 1000; i++) {
            Conversation conversation = new Conversation();
            Runnable listener = conversation::showTyping;
            rooms.members.put(i % 20, conversation);
            typing.listeners.add(listener);
            conversation.closed = i >= 15;
            if (conversation.closed && fixed) {
                rooms.members.remove(i % 20, conversation);
                typing.listeners.remove(listener);
            }
        }
    }
}

class Conversation {
    final byte[] history = new byte[12_000];
    boolean closed;

    void showTyping() {
        history[0]++;
    }
}

class Rooms {
    final Multimap<Integer, Conversation> members = HashMultimap.create();
}

class Typing {
    final List<Runnable> listeners = new ArrayList<>();
}
