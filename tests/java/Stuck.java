import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Has deadlocks of several kinds, and contention that is none. It writes to {@code waits.txt} what the JVM says of them. */
public class Stuck {
    static final List<Thread> waiters = new ArrayList<>();
    static final CountDownLatch firstLocksTaken = new CountDownLatch(1);
    static final Object journal = new Object();
    static final Object index = new Object();

    static class Account {
        int balance;

        synchronized void pay(Account other) {
            pause();
            other.receive(1);
        }

        synchronized void receive(int amount) {
            balance += amount;
        }
    }

    static class Registry {
        static synchronized void reload() {
            pause();
            Settings.reload();
        }
    }

    static class Settings {
        static synchronized void reload() {
            pause();
            Registry.reload();
        }
    }

    public static void main(String[] args) throws Exception {
        // These stay among main's variables, though it locks none of them.
        Object left = new Object(), right = new Object();
        Account ann = new Account(), bob = new Account(), cy = new Account(), di = new Account();
        Lock[] ring = {new ReentrantLock(), new ReentrantLock(true), new ReentrantReadWriteLock().writeLock()};
        Lock gate = new ReentrantLock();

        start("blocks-a", () -> both(left, right, Stuck::pause));
        start("blocks-b", () -> both(right, left, Stuck::pause));
        start("methods-a", () -> ann.pay(bob));
        start("methods-b", () -> bob.pay(ann));
        start("statics-a", Registry::reload);
        start("statics-b", Settings::reload);
        for (int i = 0; i < 3; i++) {
            Lock own = ring[i], next = ring[(i + 1) % 3];
            start("ring-" + i, () -> {
                own.lock();
                pause();
                next.lock();
            });
        }
        start("mixed-a", () -> {
            synchronized (journal) {
                pause();
                gate.lock();
            }
        });
        start("mixed-b", () -> {
            gate.lock();
            pause();
            synchronized (journal) {
                gate.unlock();
            }
        });
        // One slow thread has both accounts. The two behind it would take them in opposite orders, but have neither.
        start("slow", () -> both(cy, di, () -> both(di, index, Stuck::idle)));
        settle();
        firstLocksTaken.countDown();
        Thread.sleep(300);
        start("behind-a", () -> both(cy, di, Stuck::idle));
        start("behind-b", () -> both(di, cy, Stuck::idle));
        start("bystander", () -> ann.receive(1));
        ((ThreadPoolExecutor) Executors.newFixedThreadPool(12)).prestartAllCoreThreads();
        for (int i = 0; i < 7; i++) start("idler-" + i * 50, Stuck::idle);
        settle();

        report();
        System.out.println("ready");
        System.in.read();
        System.out.println(Arrays.asList(left, right, ann, bob, cy, di));
        System.exit(0);
    }

    static void both(Object first, Object second, Runnable between) {
        synchronized (first) {
            between.run();
            synchronized (second) {
                idle();
            }
        }
    }

    static void pause() {
        try {
            firstLocksTaken.await();
        } catch (InterruptedException stop) {
            throw new IllegalStateException(stop);
        }
    }

    static void idle() {
        while (true) LockSupport.park();
    }

    static void start(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        waiters.add(thread);
        thread.start();
    }

    /** Waits until no thread has run for a while. */
    static void settle() throws InterruptedException {
        for (int calm = 0; calm < 10; calm = waiters.stream().anyMatch(thread -> thread.getState() == Thread.State.RUNNABLE) ? 0 : calm + 1) {
            Thread.sleep(20);
        }
    }

    static void report() throws Exception {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long[] deadlocked = threads.findDeadlockedThreads();
        try (PrintWriter out = new PrintWriter("waits.txt")) {
            for (ThreadInfo info : threads.dumpAllThreads(false, false)) {
                if (info.getLockOwnerName() == null) continue;
                // The JVM may also list a thread that only waits behind a cycle.
                boolean isListed = Arrays.stream(deadlocked).anyMatch(id -> id == info.getThreadId()) && !info.getThreadName().equals("bystander");
                out.println(info.getThreadName() + "|" + info.getLockOwnerName() + "|" + info.getLockInfo().getClassName() + "|" + isListed);
            }
        }
    }
}
