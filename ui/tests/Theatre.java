import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.CountDownLatch;

/**
 * The heaps of the browser tests: a box office that never forgets a booking.
 *
 * <p>{@code java Theatre DIRECTORY} writes before.hprof with 1,000 bookings, after.hprof with 3,000, and then
 * markup.hprof, in which strings and the names of a class, a field and a thread are HTML.
 */
public class Theatre {
    static final String MARKUP = "<img src=x onerror=\"document.title='owned'\">";

    static final class Booking {
        final long number;
        final String guest;
        final byte[] ticket = new byte[8192];
        boolean closed = true;

        Booking(int number) {
            this.number = Long.MAX_VALUE - number;
            this.guest = "guest-" + number;
        }
    }

    static final class Play {
        final String title = "The Tempest";
        final String language = new String("Early Modern English".toCharArray());
    }

    static final class Script { }

    static final class LastSeat {
        final char row = 'Z';
    }

    static final class Stage {
        Play tonight;
    }

    static final Map<String, Booking> bookings = new HashMap<>();
    static final List<Play> season = new ArrayList<>();
    static final Stage stage = new Stage();
    static final LinkedList<Object> seats = new LinkedList<>();
    static final int[] squares = new int[5000];
    static final List<Object> hostile = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 2000; i++) season.add(new Play());
        stage.tonight = season.get(0);
        for (int i = 0; i < 1000; i++) seats.add(i == 400 ? new LastSeat() : "seat");
        Arrays.setAll(squares, i -> i * i);
        start("prompter");
        book(1000);
        dump(args[0] + "/before.hprof");
        book(3000);
        dump(args[0] + "/after.hprof");
        addMarkup();
        dump(args[0] + "/markup.hprof");
    }

    static void book(int total) {
        for (int i = bookings.size(); i < total; i++) bookings.put("booking-" + i, new Booking(i));
    }

    static void start(String name) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        Thread thread = new Thread(() -> prompt(started), name);
        thread.setDaemon(true);
        thread.start();
        started.await();
        while (thread.getState() != Thread.State.TIMED_WAITING) Thread.yield();
    }

    static void prompt(CountDownLatch started) {
        Script script = new Script();
        started.countDown();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException stop) {
            System.out.println(script);
        }
    }

    /** The JVM allows names that the compiler does not, so a compiled class gets other names of the same length. */
    static void addMarkup() throws Exception {
        String code;
        try (InputStream in = Theatre.class.getResourceAsStream("Placeholder_for_a_class_name_in_HTML.class")) {
            code = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        code = code.replace("Placeholder_for_a_class_name_in_HTML", "<img src=x onerror=alert('a \"b\" %')>");
        code = code.replace("placeholder_for_a_field", "<svg onload=alert('f')>");
        byte[] bytes = code.getBytes(StandardCharsets.ISO_8859_1);
        Class<?> type = new ClassLoader() {
            Class<?> define() {
                return defineClass(null, bytes, 0, bytes.length);
            }
        }.define();
        java.lang.reflect.Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        for (int i = 0; i < 400; i++) hostile.add(constructor.newInstance());
        hostile.add(new HashMap<>(Map.of(MARKUP, "</div><script>alert(1)</script>\u202eevil")));
        start(MARKUP);
    }

    static void dump(String path) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(path, true);
    }
}

class Placeholder_for_a_class_name_in_HTML {
    final String placeholder_for_a_field = new String(Theatre.MARKUP.toCharArray());
    final byte[] weight = new byte[100_000];
}
