import java.lang.ref.SoftReference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;
import java.util.concurrent.*;

/** Holds a known amount of each thing that a saved query looks for. */
public class Waste {
    static final class Bag extends ArrayList<Object> {
        Bag(int capacity) {
            super(capacity);
        }
    }

    static final class Soft extends SoftReference<byte[]> {
        Soft(byte[] referent) {
            super(referent);
        }
    }

    static final class Stuck {
        static final CountDownLatch entered = new CountDownLatch(1);

        @Override
        protected void finalize() {
            entered.countDown();
            sleep();
        }
    }

    static final class Pending {
        static int finalized;

        @Override
        protected void finalize() {
            finalized++;
        }
    }

    static final class Task implements Runnable {
        static final Semaphore started = new Semaphore(0);

        public void run() {
            started.release();
            sleep();
        }
    }

    public static final class Twin {}

    static final class TwinLoader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass("Waste$Twin", code, 0, code.length);
        }
    }

    static final ThreadLocal<byte[]> SCRATCH = new ThreadLocal<>();
    static final List<Object> kept = new ArrayList<>();
    static final Map<Integer, Integer> large = new HashMap<>();
    static final ThreadPoolExecutor pool = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
    static final ForkJoinPool forks = new ForkJoinPool(1);
    static final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1);
    static final ForkJoinPool idle = new ForkJoinPool(1);
    static final List<Buffer> views = new ArrayList<>();
    static ByteBuffer mapped;

    public static void main(String[] args) throws Exception {
        fill();
        new Stuck();
        System.gc();
        Stuck.entered.await();
        for (int i = 0; i < 25; i++) new Pending();
        System.gc();
        Thread.sleep(300);
        System.out.println("ready");
        while (System.in.read() >= 0) { }
        System.exit(0);
    }

    static void fill() throws Exception {
        System.setProperty("waste.colour", "green");
        System.setProperty("waste.shape", "round");
        System.setProperties(new Properties(System.getProperties()));
        System.setProperty("waste.shape", "square");
        for (int i = 0; i < 5000; i++) kept.add(new String("said again and again".toCharArray()));
        for (int i = 0; i < 40; i++) {
            int[] sevens = new int[5000];
            Arrays.fill(sevens, 7);
            kept.add(sevens);
        }
        for (int i = 0; i < 3; i++) kept.add(new long[100_000]);
        for (int i = 0; i < 700; i++) kept.add(new Bag(100));
        for (int i = 0; i < 300; i++) {
            Bag bag = new Bag(100);
            bag.addAll(Arrays.asList(new Object[30]));
            kept.add(bag);
        }
        for (int i = 0; i < 20_000; i++) large.put(i, 0);
        for (int i = 0; i < 600; i++) kept.add(Double.valueOf(i % 3));
        for (int i = 0; i < 5; i++) kept.add(new Soft(new byte[1000]));
        ByteBuffer direct = ByteBuffer.allocateDirect(3_000_000);
        kept.addAll(Arrays.asList(direct, direct.slice(), direct.duplicate().slice(), direct.asIntBuffer()));
        byte[] code = Files.readAllBytes(Paths.get("Waste$Twin.class"));
        for (int i = 0; i < 3; i++) kept.add(new TwinLoader().define(code));
        SCRATCH.set(new byte[123_440]);
        for (int i = 0; i < 13; i++) pool.execute(new Task());
        for (int i = 0; i < 41; i++) forks.execute(new Task());
        for (int i = 0; i < 7; i++) timer.schedule(new Task(), 1, TimeUnit.DAYS);
        Task.started.acquire(2);
        nativeMemory();
    }

    static void nativeMemory() throws Exception {
        try (FileChannel file = FileChannel.open(Files.write(Paths.get("mapped"), new byte[70_000]))) {
            mapped = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
        }
        // This maps the JDK's own file of modules.
        Object.class.getResource("Object.class").openStream().close();
        Class<?> arenas;
        try {
            arenas = Class.forName("java.lang.foreign.Arena");
        } catch (ClassNotFoundException tooOld) {
            return;
        }
        Class<?> segments = Class.forName("java.lang.foreign.MemorySegment");
        for (boolean isFreed : new boolean[] {false, true}) {
            AutoCloseable arena = (AutoCloseable) arenas.getMethod("ofShared").invoke(null);
            Object segment = arenas.getMethod("allocate", long.class).invoke(arena, 500_000);
            for (int i = 0; i < 10; i++) views.add((Buffer) segments.getMethod("asByteBuffer").invoke(segment));
            if (isFreed) arena.close();
        }
    }

    static void sleep() {
        try {
            new CountDownLatch(1).await();
        } catch (InterruptedException stop) {
            Thread.currentThread().interrupt();
        }
    }
}
