import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;

/** Objects with awkward layouts, and threads in every state. The argument is a number of megabytes of ballast. */
public class Zoo {
    static class Flag { boolean set; }
    static class Wide { long big; }
    static class WideFlag extends Wide { byte small; }
    static class FlagLink extends Flag { short first; Object link; byte last; }
    static class Mixed extends FlagLink { double real; char letter; int whole; Object other; }
    static class Worker extends Thread { Object cargo; Worker(Runnable job, String name) { super(job, name); } }

    static final List<Object> kept = new ArrayList<>();
    static final Object lock = new Object();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 100; i++) {
            Mixed mixed = new Mixed();
            mixed.whole = i;
            mixed.first = (short) -i;
            mixed.real = i / 2.0;
            mixed.link = "link-" + i;
            mixed.other = "\u65e5\u672c-" + i;
            kept.add(new Object[] {new Flag(), new Wide(), new WideFlag(), new FlagLink(), mixed, new Flag[i], new float[i][], new float[i]});
        }
        for (int i = args.length > 0 ? Integer.parseInt(args[0]) << 15 : 0; i > 0; i--) {
            kept.add(new Wide());
        }
        kept.add(new ForkJoinPool());
        kept.add(new ForkJoinPool());
        synchronized (lock) {
            start(new Worker(() -> { while (true) LockSupport.park(); }, "zoo-parked"), Thread.State.WAITING);
            start(new Worker(() -> { while (true) LockSupport.parkNanos(1L << 50); }, "zoo-timed"), Thread.State.TIMED_WAITING);
            start(new Worker(() -> { synchronized (lock) { kept.clear(); } }, "zoo-blocked"), Thread.State.BLOCKED);
            startVirtualThread();
            System.gc();
            System.out.println("ready");
            while (System.in.read() >= 0) { }
            System.exit(0);
        }
    }

    static void start(Thread thread, Thread.State state) throws InterruptedException {
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() != state) Thread.sleep(1);
        kept.add(thread);
    }

    static void startVirtualThread() throws Exception {
        Object builder;
        try {
            builder = Thread.class.getMethod("ofVirtual").invoke(null);
        } catch (NoSuchMethodException beforeJava21) {
            return;
        }
        Runnable job = () -> { while (true) LockSupport.park(); };
        Thread thread = (Thread) Class.forName("java.lang.Thread$Builder").getMethod("unstarted", Runnable.class).invoke(builder, job);
        thread.setName("zoo-virtual");
        start(thread, Thread.State.WAITING);
    }
}
