import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;
import java.util.concurrent.*;

/** Leaks in the way that its argument names, until it runs out of memory. */
public class Leaks {
    static final class Session {
        byte[] state = new byte[200];
    }

    static final class Bus {
        final List<Listener> listeners = new ArrayList<>();
    }

    static final class Listener {
        Bus bus;
        long[] seen = new long[20];
    }

    static final class Job implements Runnable {
        byte[] input = new byte[300];

        public void run() {
            sleep();
        }
    }

    static final class Server {
        final ThreadPoolExecutor pool = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
    }

    static final class Link {
        Link previous;
        long sequence;
    }

    /** Each loader defines its own copy of this class. */
    public static final class Plugin {
        static final byte[] TABLE = new byte[50_000];
    }

    static final class PluginLoader extends ClassLoader {
        Object load(byte[] code) throws Exception {
            return defineClass("Leaks$Plugin", code, 0, code.length).getConstructor().newInstance();
        }
    }

    static final Map<Integer, Session> sessions = new HashMap<>();
    static final Map<Integer, Session> recent = new LinkedHashMap<>();
    static final List<Session> backlog = new LinkedList<>();
    static final Bus bus = new Bus();
    static final ThreadLocal<List<Session>> CONTEXT = ThreadLocal.withInitial(ArrayList::new);
    static final List<Object> plugins = new ArrayList<>();
    static Server server;
    static Link newest;

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "map": fill(sessions); break;
            case "linked-map": fill(recent); break;
            case "linked-list": while (true) backlog.add(new Session());
            case "listeners": listen(); break;
            case "thread-locals": fillThreadLocals(); break;
            case "loader": loadPlugins(); break;
            case "executor": submit(); break;
            case "chain": link(); break;
            case "local": collect(); break;
            default: throw new IllegalArgumentException(args[0]);
        }
    }

    static void fill(Map<Integer, Session> map) {
        for (int i = 0; ; i++) map.put(i, new Session());
    }

    static void listen() {
        while (true) {
            Listener listener = new Listener();
            listener.bus = bus;
            bus.listeners.add(listener);
        }
    }

    static void fillThreadLocals() throws InterruptedException {
        Semaphore done = new Semaphore(0);
        while (true) {
            Thread worker = new Thread(() -> {
                for (int i = 0; i < 3000; i++) CONTEXT.get().add(new Session());
                done.release();
                sleep();
            });
            worker.setDaemon(true);
            worker.start();
            done.acquire();
        }
    }

    static void loadPlugins() throws Exception {
        byte[] code = Files.readAllBytes(Paths.get("Leaks$Plugin.class"));
        while (true) plugins.add(new PluginLoader().load(code));
    }

    static void submit() {
        server = new Server();
        while (true) server.pool.submit(new Job());
    }

    static void link() {
        for (long i = 0; ; i++) {
            Link link = new Link();
            link.sequence = i;
            link.previous = newest;
            newest = link;
        }
    }

    static void collect() {
        List<Session> all = new ArrayList<>();
        while (true) all.add(new Session());
    }

    static void sleep() {
        try {
            new CountDownLatch(1).await();
        } catch (InterruptedException stop) {
            Thread.currentThread().interrupt();
        }
    }
}
