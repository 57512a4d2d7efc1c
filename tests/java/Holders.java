import java.lang.ref.SoftReference;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Holds one array in each of several ways. Their lengths tell them apart. */
public class Holders {
    static final Map<String, byte[]> byName = new HashMap<>();
    static SoftReference<byte[]> cached;
    static Thread parked;

    public static void main(String[] args) throws Exception {
        byName.put("key", new byte[70_001]);
        cached = new SoftReference<>(new byte[70_002]);
        byte[] local = new byte[70_003];
        parkVirtualThread();
        System.out.println("ready");
        while (System.in.read() >= 0) { }
        System.out.println(local.length);
    }

    static void parkVirtualThread() throws Exception {
        Runnable task = () -> {
            byte[] local = new byte[70_004];
            while (local[0] == 0) LockSupport.park();
        };
        try {
            parked = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        } catch (NoSuchMethodException beforeJava21) {
            return;
        }
        while (parked.getState() != Thread.State.WAITING) Thread.sleep(10);
    }
}
