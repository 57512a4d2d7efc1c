import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps a text and two numbers, given as arguments, in every way that a program might. It also leaks. */
public class Vault {
    enum Plan { FREE, PAID }

    static final class Session {
        final byte[] page = new byte[16384];
    }

    static Vault vault;
    static long staticLong;
    static final Map<String, Session> sessions = new HashMap<>();
    static final ThreadLocal<List<Session>> local = ThreadLocal.withInitial(ArrayList::new);

    String text, wide, literal = "gold";
    StringBuilder builder;
    StringBuffer buffer;
    byte[] bytes;
    char[] chars;
    int[] ints;
    long[] longs;
    ByteBuffer wrapped;
    int pin;
    long account;
    Integer boxedPin;
    Long boxedAccount;
    Boolean flag = true;
    Plan plan = Plan.PAID;
    final List<Character> spelled = new ArrayList<>();
    final Map<String, Long> byText = new HashMap<>();
    final Map<Integer, String> byPin = new ConcurrentHashMap<>();
    final Map<Plan, String> byPlan = new EnumMap<>(Plan.class);
    Object[] others;

    Vault(String secret, int pin, long account) {
        text = secret;
        wide = secret + "\u20ac";
        builder = new StringBuilder(secret);
        buffer = new StringBuffer(secret);
        bytes = secret.getBytes(StandardCharsets.UTF_8);
        chars = secret.toCharArray();
        ints = new int[] {pin};
        longs = new long[] {account};
        wrapped = ByteBuffer.wrap(bytes.clone());
        boxedPin = this.pin = pin;
        boxedAccount = staticLong = this.account = account;
        for (char letter : chars) spelled.add(letter);
        byText.put(secret, account);
        byPin.put(pin, secret);
        byPlan.put(plan, secret);
        others = new Object[] {
            new AtomicLong(account), BigInteger.valueOf(pin), new UUID(account, account), new Date(account),
            BigDecimal.valueOf(account), new java.io.File(secret), new IllegalStateException(secret),
            new java.net.URLClassLoader(secret, new java.net.URL[0], null), new ThreadGroup(secret),
        };
    }

    public static void main(String[] arguments) throws Exception {
        String secret = arguments[0];
        vault = new Vault(secret, Integer.parseInt(arguments[1]), Long.parseLong(arguments[2]));
        System.setProperty("password", secret);
        for (int number = 0; number < 600; number++) sessions.put(secret + number, new Session());

        CountDownLatch filled = new CountDownLatch(1);
        Thread worker = new Thread(() -> {
            List<Session> onStack = new ArrayList<>();
            for (int number = 0; number < 400; number++) {
                local.get().add(new Session());
                onStack.add(new Session());
            }
            filled.countDown();
            while (!onStack.isEmpty()) java.util.concurrent.locks.LockSupport.park();
        }, secret);
        worker.setDaemon(true);
        worker.start();
        filled.await();
        System.out.println("ready");
        System.in.read();
    }
}
