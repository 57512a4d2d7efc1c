import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Replaces the parts of a structure as fast as it can, so that the collector never rests. The structure stays the same. */
public class Churn {
    static final int SLOTS = 20_000;
    static final int BEADS = 1000;

    static final class Leaf {
        final int id;

        Leaf(int id) {
            this.id = id;
        }
    }

    static final class Node {
        final int id;
        final String label;
        final WeakReference<Leaf> weak;
        volatile Leaf leaf;

        Node(int id) {
            this.id = id;
            label = "node-".concat(Integer.toString(id));
            leaf = new Leaf(id);
            weak = new WeakReference<>(leaf);
        }
    }

    /** Only a local variable leads to each string of these. */
    static final class Bead {
        final String owner;
        final int id;
        final Bead next;

        Bead(String owner, int id, Bead next) {
            this.owner = owner;
            this.id = id;
            this.next = next;
        }
    }

    static final Node[] slots = new Node[SLOTS];
    static final CountDownLatch started = new CountDownLatch(3);
    static Thread virtual;
    static volatile Object sink;

    static Bead string(String owner) {
        Bead first = null;
        for (int id = 0; id < BEADS; id++) {
            first = new Bead(owner, id, first);
            sink = new byte[200];
        }
        started.countDown();
        return first;
    }

    static void rest(String name) {
        Bead beads = string(name);
        while (beads.id > 0) {
            LockSupport.park();
            sink = null;
        }
    }

    static void churn() {
        Bead beads = string("busy");
        Random random = new Random(1);
        while (beads.id > 0) {
            int id = random.nextInt(SLOTS);
            // Half of the nodes grow old, and point to young leaves.
            if (id % 2 == 0) {
                slots[id] = new Node(id);
            } else {
                slots[id].leaf = new Leaf(id);
            }
            sink = id % 64 == 0 ? new SoftReference<>(beads.owner) : new long[id % 50];
            if (sink == null) {
                sink = beads;
            }
        }
    }

    static void start(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] arguments) throws Exception {
        for (int id = 0; id < SLOTS; id++) {
            slots[id] = new Node(id);
        }
        start(() -> rest("resting"));
        Runnable parked = () -> rest("parked");
        try {
            virtual = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, parked);
        } catch (NoSuchMethodException beforeVirtualThreads) {
            start(parked);
        }
        start(Churn::churn);
        started.await();
        start(() -> {
            while (true) {
                System.gc();
                LockSupport.parkNanos(50_000_000);
            }
        });
        System.gc();
        System.out.println("ready");
        System.in.read();
    }
}
