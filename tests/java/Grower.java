import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Holds a large steady cache, and leaks a thousand sessions for its argument and for each line of input. */
public class Grower {
    static final class Session {
        final byte[] state = new byte[500];
        final Supplier<Object> callback = () -> state;
    }

    static final class Registry {
        final Map<Integer, Session> sessions = new HashMap<>();
    }

    static final List<byte[]> steady = new ArrayList<>();
    static final Registry registry = new Registry();

    public static void main(String[] args) throws Exception {
        int rounds = Integer.parseInt(args[0]);
        if (rounds > 1) {
            // Shifts the counter in the name of the sessions' lambda.
            Runnable earlier = () -> steady.clear();
            earlier.run();
        }
        for (int i = 0; i < 100; i++) steady.add(new byte[50_000]);
        for (int i = 0; i < rounds; i++) leak();
        do {
            System.out.println("ready");
        } while (System.in.read() >= 0 && leak());
    }

    static boolean leak() {
        for (int i = 0; i < 1000; i++) registry.sessions.put(registry.sessions.size(), new Session());
        return true;
    }
}
