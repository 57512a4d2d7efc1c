package com.example.pricing;

import com.example.Scenario;
import groovy.lang.GroovyClassLoader;
import groovy.lang.Script;

/** A rule is compiled for each evaluation under a new name, and the one GroovyClassLoader keeps every class. */
public class GroovyScripts extends Scenario {
    static final Rules rules = new Rules();

    protected void run() throws Exception {
        for (int i = 0; i < 60; i++) rules.evaluate(i);
    }

    /** A table that the class of each rule computes once. */
    public static long[] priceTable() {
        return new long[25_000];
    }
}

class Rules {
    static final String RULE = "class Rule extends Script { static long[] prices = com.example.pricing.GroovyScripts.priceTable(); def run() { prices[0] } }";

    final GroovyClassLoader compiler = new GroovyClassLoader();
    Class<?> compiled;

    Object evaluate(int order) throws Exception {
        if (compiled == null || !Scenario.fixed) compiled = compiler.parseClass(RULE.replace("Rule", "Rule" + order));
        return ((Script) compiled.getConstructor().newInstance()).run();
    }
}
