package com.example.game;

import com.example.Scenario;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.TreeMap;

/** The players are few and fixed, but each keeps all its moves. */
public class HistoryPerOwner extends Scenario {
    static final Map<Integer, Player> players = new TreeMap<>();

    protected void run() {
        for (int i = 0; i < 40_000; i++) players.computeIfAbsent(i % 80, number -> new Player()).move();
    }
}

class Move {
    final byte[] board = new byte[420];
}

class Player {
    final byte[] avatar = new byte[2000];
    final Deque<Move> moves = new ArrayDeque<>();

    void move() {
        moves.add(new Move());
        if (Scenario.fixed && moves.size() > 5) moves.remove();
    }
}
