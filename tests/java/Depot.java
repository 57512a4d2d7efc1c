import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/** A heap for cores. The property `mode` is "quiet", "unload" (a class goes), "virtual", "busy" or "collecting". */
public class Depot {
    interface Labelled {}

    interface Fragile extends Labelled {}

    static class Crate {
        boolean sealed = true;
        byte row = -3;
        char letter = 'é';
        short shelf = -300;
        int number;
        long serial = Long.MIN_VALUE + 1;
        float weight = 1.5f;
        double price = -0.25;
        String label;
        List<String> notes = new ArrayList<>(Arrays.asList("dry", "日本"));

        Crate(int number) {
            this.number = number;
            label = "crate-" + number;
        }
    }

    static final class Glass extends Crate implements Fragile {
        byte panes = 4;
        long[] sizes = {1, -2, 3};
        char[] code = {'a', 'ß'};

        Glass(int number) {
            super(number);
        }

        protected static synchronized long[][] stack(int height, String... labels) throws IOException {
            return null;
        }
    }

    static final class Link {
        Link next;
    }

    /** Only a local variable refers to each. */
    static final class Ticket {
        int uses;
    }

    static final class Scrap {}

    public static class Plugin {
        public long a = 1, b = 2;
    }

    static final class Survivor {}

    static final long CAPACITY = 1L << 40;
    static final Map<String, Crate> crates = new TreeMap<>();
    static final List<Thread> threads = new ArrayList<>();
    static Crate[] humongous = new Crate[800_000];
    static Object[] mixed = new Object[6000];
    static Object[] reflected;
    static String[] reflectedTexts;
    static Link chain;
    static volatile Object sink;
    static volatile int calls;
    static volatile boolean isWarm;

    /** No branch tells the last call from the others, so it stays in compiled code. */
    static void inlined() {
        LockSupport.park();
    }

    static void hot() {
        Ticket ticket = new Ticket();
        sink = ticket;
        sink = null;
        inlined();
        calls += ticket.uses;
    }

    static void start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        threads.add(thread);
    }

    static void startResting() throws Exception {
        start("cold", Depot::hot);
        start("hot", () -> {
            for (int i = 0; i < 30_000; i++) {
                LockSupport.unpark(Thread.currentThread());
                hot();
            }
            isWarm = true;
            hot();
        });
        try {
            // A dump of JDK 21 lacks the locals of a parked virtual thread, so it holds a ticket only on request.
            Runnable work = "virtual".equals(System.getProperty("mode")) ? Depot::hot : Depot::inlined;
            threads.add((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work));
        } catch (NoSuchMethodException beforeVirtualThreads) {
            start("plain", Depot::hot);
        }
        for (Thread thread : threads) {
            while (!isWarm || thread.getState() != Thread.State.WAITING) {
                Thread.sleep(10);
            }
        }
    }

    static WeakReference<Object> mixInPlugins() throws Exception {
        URL[] path = {Depot.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            Class<?> plugin = loader.loadClass("Depot$Plugin");
            for (int i = 0; i < mixed.length; i++) {
                mixed[i] = i % 2 == 0 ? new Survivor() : plugin.getConstructor().newInstance();
            }
            System.gc();
            for (int i = 1; i < mixed.length; i += 2) {
                mixed[i] = null;
            }
            return new WeakReference<>(loader);
        }
    }

    static void fill() throws Exception {
        for (int i = 0; i < 100_000; i++) {
            Link link = new Link();
            link.next = chain;
            chain = link;
        }
        System.gc();
        for (int i = 0; i < 200; i++) {
            crates.put("key-" + i, i % 4 == 0 ? new Glass(i) : new Crate(i));
            sink = new Scrap();
        }
        humongous[humongous.length - 1] = new Crate(-1);
        reflected = new Object[] {
            Glass.class.getDeclaredMethod("stack", int.class, String[].class),
            Glass.class.getDeclaredConstructor(int.class),
            Depot.class.getDeclaredField("CAPACITY"),
        };
        reflectedTexts = new String[] {reflected[0].toString(), reflected[1].toString(), reflected[2].toString()};
    }

    public static void main(String[] arguments) throws Exception {
        String mode = System.getProperty("mode", "quiet");
        if (mode.equals("unload")) {
            WeakReference<Object> loader = mixInPlugins();
            for (int round = 0; round < 3 || (round < 20 && loader.get() != null); round++) {
                System.gc();
            }
        }
        fill();
        startResting();
        if (mode.equals("busy")) {
            start("busy", () -> {
                while (true) {
                    sink = new long[calls++ & 63];
                }
            });
        }
        System.out.println("ready");
        while (mode.equals("collecting")) {
            System.gc();
        }
        while (System.in.read() >= 0) {
            System.out.println("alive");
        }
    }
}
