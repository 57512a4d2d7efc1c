package com.example;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;

/**
 * A program that may leak. {@code Scenario CLASS leaking|fixed [DUMP]} runs it and prints the heap and native bytes
 * that stay in use. Then it dumps its heap, or else waits until its input is closed.
 */
public abstract class Scenario {
    protected static final int KB = 1024;

    /** Whether the program runs with its fix. */
    public static boolean fixed;

    /** What is to stay alive must hang on a static field or a thread, since this object is dropped. */
    protected abstract void run() throws Exception;

    protected long nativeBytes() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream().mapToLong(BufferPoolMXBean::getMemoryUsed).sum();
    }

    public static void main(String[] args) {
        try {
            fixed = args[1].equals("fixed");
            measure((Scenario) Class.forName(args[0]).getConstructor().newInstance());
            if (args.length > 2) {
                ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[2], true);
            } else {
                System.out.println("ready");
                System.in.read();
            }
            Runtime.getRuntime().halt(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    private static void measure(Scenario scenario) throws Exception {
        scenario.run();
        // Cleaners and finalizers run between the collections.
        for (int i = 0; i < 2; i++) {
            System.gc();
            Thread.sleep(100);
        }
        long outside = scenario.nativeBytes();
        System.gc();
        long inside = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        System.out.println("used " + inside + " " + outside);
    }
}
