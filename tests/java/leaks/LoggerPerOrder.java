package com.example.orders;

import com.example.Scenario;
import org.slf4j.LoggerFactory;

/** The name of a logger has an order's number in it, and Logback keeps every logger. */
public class LoggerPerOrder extends Scenario {
    protected void run() {
        for (int i = 0; i < 40_000; i++) {
            String order = "shop" + i % 200 + ".order-" + i + "-of-the-spring-sale-for-returning-customers";
            LoggerFactory.getLogger("com.example.orders.fulfilment." + (fixed ? "all" : order)).trace("{} shipped", order);
        }
    }
}
