import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.PrintWriter;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Paths;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.regex.Pattern;

/**
 * Holds every kind of collection and value, and writes to {@code expected.jsonl} what Java itself sees in each.
 * The argument is Guava's jar.
 */
@SuppressWarnings({"unchecked", "rawtypes", "deprecation"})
public class Kinds {
    enum Colour { RED, GREEN { @Override public String toString() { return "not its name"; } }, BLUE }

    static final class Case {
        String name;
        Object value;
    }

    /** Keys that all fall into one bucket. */
    static final class Clash implements Comparable<Clash> {
        final int id;
        Clash(int id) { this.id = id; }
        @Override public int hashCode() { return 7; }
        @Override public boolean equals(Object other) { return other instanceof Clash && ((Clash) other).id == id; }
        @Override public int compareTo(Clash other) { return Integer.compare(id, other.id); }
    }

    static final class Due implements Delayed {
        final int id;
        Due(int id) { this.id = id; }
        @Override public long getDelay(TimeUnit unit) { return id; }
        @Override public int compareTo(Delayed other) { return Integer.compare(id, ((Due) other).id); }
    }

    static class Base {
        private final long id = Long.MIN_VALUE;
        final String hidden = "base";
    }

    static final class Derived extends Base {
        static int counter = 3;
        static String label = "static";
        final int hidden = 5;
        boolean flag = true;
        char letter = '\u00e9';
        byte tiny = -128;
        short small = -2;
        float third = 1 / 3f;
        double nan = Double.NaN;
        long largest = Long.MAX_VALUE;
        Object nothing;
        Derived self = this;
        Colour colour = Colour.GREEN;
        int[] shared = {1};
        int[] again = shared;
    }

    /** Its fields have the names of those that hold the content. */
    static final class HidingList extends ArrayList<Object> {
        int size = 99;
        Object[] elementData = {"wrong"};
    }

    static final class HidingMap extends LinkedHashMap<Object, Object> {
        Object head;
        Object table = "wrong";
    }

    static final class Unknown extends AbstractList<Object> {
        Object only = "x";
        @Override public Object get(int index) { return only; }
        @Override public int size() { return 1; }
    }

    static final List<Case> cases = new ArrayList<>();
    static final ThreadLocal<String> local = new ThreadLocal<>();
    static final Map<Object, String> weak = new WeakHashMap<>();
    static final Map<Integer, Integer> resizing = new ConcurrentHashMap<>();
    static PrintWriter expected;
    static ClassLoader guava;

    public static void main(String[] args) throws Exception {
        guava = new URLClassLoader(new URL[] {new File(args[0]).toURI().toURL()});
        expected = new PrintWriter("expected.jsonl", "UTF-8");
        for (int size : new int[] {0, 1, 2, 20, 10_000}) {
            List<Object> words = new ArrayList<>();
            for (int i = 0; i < size; i++) words.add("k" + i * 7919 % 10_007);
            everyKind("words " + size, words);
        }
        List<Object> clashes = new ArrayList<>();
        for (int i = 0; i < 200; i++) clashes.add(new Clash(i * 37 % 200));
        everyKind("colliding", clashes);
        usedCollections();
        nullsAndEnums();
        midResize();
        values();
        texts();
        bytes();
        expected.close();
        local.set("mine");
        weak.put(new Object(), "orphan");
        System.out.println("ready");
        System.in.read();
    }

    static void everyKind(String name, List<Object> keys) throws Exception {
        Map<Object, Object> entries = new LinkedHashMap<>();
        for (Object key : keys) entries.put(key, entries.size());
        for (Collection collection : new Collection[] {
            new ArrayList(), new Vector(), new Stack(), new LinkedList(), new ArrayDeque(), new PriorityQueue(),
            new CopyOnWriteArrayList(), new CopyOnWriteArraySet(), new ArrayBlockingQueue(keys.size() + 1),
            new LinkedBlockingQueue(), new LinkedBlockingDeque(), new PriorityBlockingQueue(),
            new ConcurrentLinkedQueue(), new ConcurrentLinkedDeque(), new LinkedTransferQueue(), new HashSet(),
            new LinkedHashSet(), new TreeSet(), new ConcurrentSkipListSet(), ConcurrentHashMap.newKeySet(),
            Collections.newSetFromMap(new WeakHashMap()), Collections.newSetFromMap(new IdentityHashMap()),
            new HidingList(),
        }) {
            collection.addAll(keys);
            add(name, collection);
        }
        for (Map map : new Map[] {
            new HashMap(), new LinkedHashMap(), new Hashtable(), new Properties(), new ConcurrentHashMap(),
            new TreeMap(), new ConcurrentSkipListMap(), new WeakHashMap(), new IdentityHashMap(), new HidingMap(),
        }) {
            map.putAll(entries);
            add(name, map);
            if (keys.size() == 20) {
                add(name + " keys of " + map.getClass().getName(), map.keySet());
                add(name + " values of " + map.getClass().getName(), map.values());
            }
        }
        add(name, Arrays.asList(keys.toArray()));
        wrappers(name, keys, entries);
        immutables(name, keys, entries);
        guava(name, keys, entries);
    }

    static void wrappers(String name, List<Object> keys, Map<Object, Object> entries) throws Exception {
        Set<Object> set = new LinkedHashSet<>(keys);
        for (Object wrapper : new Object[] {
            Collections.unmodifiableCollection(set), Collections.unmodifiableList(keys),
            Collections.unmodifiableList(new LinkedList<>(keys)), Collections.unmodifiableSet(set),
            Collections.unmodifiableNavigableSet(new TreeSet<>(keys)), Collections.unmodifiableMap(entries),
            Collections.unmodifiableSortedMap(new TreeMap<>(entries)), Collections.synchronizedCollection(keys),
            Collections.synchronizedList(Collections.unmodifiableList(keys)), Collections.synchronizedSet(set),
            Collections.synchronizedMap(entries), Collections.checkedList(keys, Object.class),
            Collections.checkedSet(set, Object.class), Collections.checkedMap(entries, Object.class, Object.class),
            Collections.checkedQueue(new ArrayDeque<>(keys), Object.class),
            Collections.asLifoQueue(new ArrayDeque<>(keys)),
        }) {
            add(name, wrapper);
        }
        if (keys.size() != 20) return;
        for (List<Object> list : Arrays.asList(keys, new LinkedList<>(keys), new CopyOnWriteArrayList<>(keys))) {
            add("part of " + list.getClass().getName(), list.subList(3, 15));
            add("part of part of " + list.getClass().getName(), list.subList(3, 15).subList(2, 5));
        }
        for (NavigableMap map : new NavigableMap[] {new TreeMap<>(entries), new ConcurrentSkipListMap<>(entries)}) {
            NavigableMap descending = map.descendingMap();
            for (Object view : new Object[] {
                descending, descending.descendingMap(), descending.values(), map.descendingKeySet(),
            }) {
                add("descending", view);
            }
            add("range", map.headMap("k5", false), null);
            add("range", descending.headMap("k5", false), null);
        }
        add("descending", new TreeSet<>(keys).descendingSet());
        add("descending", new ConcurrentSkipListSet<>(keys).descendingSet());
        if (has(List.class, "reversed")) reversedViews(keys, entries);
    }

    static void reversedViews(List<Object> keys, Map<Object, Object> entries) throws Exception {
        for (Object collection : new Object[] {
            keys, new LinkedList<>(keys), new Vector<>(keys), new CopyOnWriteArrayList<>(keys), keys.subList(2, 9),
            Collections.synchronizedList(keys), Collections.unmodifiableList(keys), new ArrayDeque<>(keys),
            new LinkedBlockingDeque<>(keys), new LinkedHashSet<>(keys), new TreeSet<>(keys),
            Collections.unmodifiableSortedSet(new TreeSet<>(keys)), entries.keySet(), entries.values(),
        }) {
            add("reversed", Class.forName("java.util.SequencedCollection").getMethod("reversed").invoke(collection));
        }
        Class<?> sequenced = Class.forName("java.util.SequencedMap");
        for (Map map : new Map[] {entries, new TreeMap<>(entries), Collections.unmodifiableSortedMap(new TreeMap<>(entries))}) {
            Map reversed = (Map) sequenced.getMethod("reversed").invoke(map);
            for (Object view : new Object[] {
                reversed, reversed.keySet(), reversed.values(), sequenced.getMethod("sequencedKeySet").invoke(reversed),
                sequenced.getMethod("sequencedValues").invoke(reversed),
            }) {
                add("reversed", view);
            }
        }
    }

    static void immutables(String name, List<Object> keys, Map<Object, Object> entries) throws Exception {
        if (!has(List.class, "copyOf")) return;
        List list = (List) List.class.getMethod("copyOf", Collection.class).invoke(null, keys);
        add(name, list);
        add(name, list.subList(list.size() / 2, list.size()));
        add(name + " in any order", Set.class.getMethod("copyOf", Collection.class).invoke(null, keys));
        add(name + " in any order", Map.class.getMethod("copyOf", Map.class).invoke(null, entries));
    }

    static void guava(String name, List<Object> keys, Map<Object, Object> entries) throws Exception {
        for (String type : new String[] {"List", "Set", "SortedSet"}) add(name, immutable(type, Collection.class, keys));
        for (String type : new String[] {"Map", "BiMap", "SortedMap"}) add(name, immutable(type, Map.class, entries));
        List list = (List) immutable("List", Collection.class, keys);
        add(name + " part", list.subList(list.size() / 2, list.size()));
        add(name + " reversed", guavaClass("List").getMethod("reverse").invoke(list));
        if (keys.size() != 20) return;
        Map map = (Map) immutable("Map", Map.class, entries);
        add(name + " keys", map.keySet());
        add(name + " values", map.values());
        add(name + " inverse", guavaClass("BiMap").getMethod("inverse").invoke(immutable("BiMap", Map.class, entries)));
        add(name + " as a list", guavaClass("Set").getMethod("asList").invoke(immutable("Set", Collection.class, keys)));
    }

    static Class<?> guavaClass(String type) throws Exception {
        return guava.loadClass("com.google.common.collect.Immutable" + type);
    }

    static Object immutable(String type, Class<?> from, Object content) throws Exception {
        return guavaClass(type).getMethod("copyOf", from).invoke(null, content);
    }

    /** Removals leave rings that wrap, lagging heads and dead nodes. */
    static void usedCollections() throws Exception {
        Random random = new Random(1);
        for (Queue queue : new Queue[] {
            new ArrayDeque(), new ArrayBlockingQueue(16), new LinkedList(), new PriorityQueue(),
            new LinkedBlockingQueue(), new LinkedBlockingDeque(), new PriorityBlockingQueue(),
            new ConcurrentLinkedQueue(), new ConcurrentLinkedDeque(), new LinkedTransferQueue(),
        }) {
            for (int i = 0; i < 1003; i++) {
                queue.add(random.nextInt(100));
                if (queue.size() > 12) queue.poll();
            }
            queue.remove(queue.toArray()[5]);
            if (queue instanceof Deque) ((Deque) queue).addFirst(-1);
            add("used", queue);
        }
        for (Map map : new Map[] {
            new HashMap(), new LinkedHashMap(16, 0.75f, true), new Hashtable(), new ConcurrentHashMap(), new TreeMap(),
            new ConcurrentSkipListMap(), new IdentityHashMap(),
        }) {
            for (int i = 0; i < 1000; i++) {
                map.put(random.nextInt(100), i);
                map.remove(random.nextInt(100));
            }
            add("used", map);
        }
        Queue<Integer> full = new ArrayBlockingQueue<>(3, false, Arrays.asList(0, 1, 2));
        full.add(full.poll());
        add("full", full);
        add("delays", new DelayQueue<>(Arrays.asList(new Due(3), new Due(1), new Due(2))));
        add("never holds any", new SynchronousQueue<>());
        LinkedTransferQueue<Object> awaited = new LinkedTransferQueue<>();
        start(awaited::take, Thread.State.WAITING);
        add("awaited", awaited);
    }

    static void nullsAndEnums() throws Exception {
        for (Map map : new Map[] {new HashMap(), new LinkedHashMap(), new WeakHashMap(), new IdentityHashMap()}) {
            map.put(null, "of null");
            map.put("to null", null);
            add("nulls", map);
        }
        add("nulls", new ArrayList<>(Arrays.asList(null, "a", null)));
        add("nulls", new LinkedList<>(Arrays.asList(null, "a", null)));
        add("nulls", new HashSet<>(Arrays.asList(null, "a")));
        Map<Colour, String> colours = new EnumMap<>(Colour.class);
        add("empty", new EnumMap<>(Colour.class));
        colours.put(Colour.BLUE, "b");
        colours.put(Colour.RED, "r");
        add("enums", immutable("Map", Map.class, colours));
        colours.put(Colour.GREEN, null);
        add("enums", colours);
        add("empty", EnumSet.noneOf(Colour.class));
        add("enums", EnumSet.of(Colour.GREEN, Colour.BLUE));
        add("enums", immutable("Set", Collection.class, EnumSet.of(Colour.RED, Colour.BLUE)));
        add("many enums", EnumSet.complementOf(EnumSet.of(Character.UnicodeScript.LATIN)));
        for (Object small : new Object[] {
            Collections.emptyList(), Collections.emptySet(), Collections.emptyMap(), Collections.emptySortedMap(),
            Collections.singletonList(null), Collections.singleton("a"), Collections.singletonMap("a", "b"),
        }) {
            add("small", small);
        }
        Properties defaults = new Properties();
        defaults.setProperty("inherited", "old");
        defaults.setProperty("overridden", "old");
        Properties properties = new Properties(new Properties(defaults));
        properties.setProperty("overridden", "new");
        Map<String, String> seen = new TreeMap<>();
        for (String key : properties.stringPropertyNames()) seen.put(key, properties.getProperty(key));
        record("defaults in any order", properties, "json", json(seen), "size", "1");
        add("unknown", new Unknown(), null);
        add("wrapper of unknown", Collections.unmodifiableList(new Unknown()), null);
    }

    /** One thread holds a bucket, so another that grows the table stops halfway. */
    static void midResize() throws Exception {
        for (int i = 4; i < 15; i++) resizing.put(i + i % 2 * 16, i);
        resizing.put(1, resizing.remove(4));
        Semaphore never = new Semaphore(0);
        start(() -> resizing.computeIfAbsent(3, key -> { never.acquireUninterruptibly(); return 0; }), Thread.State.WAITING);
        start(() -> resizing.put(31, 15), Thread.State.BLOCKED);
        add("resizing", resizing);
    }

    static void start(Callable<Object> work, Thread.State awaited) throws Exception {
        Thread thread = new Thread(new FutureTask<>(work));
        thread.setDaemon(true);
        thread.start();
        for (int i = 0; i < 10_000 && thread.getState() != awaited; i++) Thread.sleep(1);
        if (thread.getState() != awaited) throw new IllegalStateException("the thread is " + thread.getState());
    }

    static void values() throws Exception {
        for (Object value : new Object[] {
            "", "plain \"quoted\" \\ \n\u0000\u007f", "\u00e9\u00ff", "\u65e5\u672c \ud83d\ude00", "lone \ud800 \udc00",
            true, 'c', '\udfff', (byte) -1, (short) 300, 7, Long.MAX_VALUE, Long.MIN_VALUE, 0.1f, -0.0, 1e300, 4.9e-300,
            Float.NaN, Double.NEGATIVE_INFINITY, Colour.GREEN, new Derived(),
            new boolean[] {true, false}, new char[] {'a', '\ud800'}, new byte[] {-128, 127}, new short[] {-1},
            new int[0], new long[] {(1L << 53) + 1}, new float[] {1.1f, Float.POSITIVE_INFINITY},
            new double[] {Double.NaN, 2}, new int[][] {{1, 2}, {}, null}, new String[][][] {{{"a", null}}},
            new Object[] {1, "a", new long[] {2}, Collections.singletonMap("k", Arrays.asList(1, 2))},
        }) {
            add("value", value);
        }
        record("statics in any order", Derived.class, "json", "{\"$class\":\"java.lang.Class\",\"$address\":\"0x0\",\"$text\":"
            + quote(Derived.class.getName()) + ",\"counter\":" + Derived.counter + ",\"label\":" + quote(Derived.label) + "}");
    }

    static void texts() throws Exception {
        StringBuilder shortened = new StringBuilder("\u65e5\u672c and more");
        shortened.setLength(2);
        for (Object value : new Object[] {
            new StringBuilder("built"), new StringBuffer("\u00e9"), shortened, true, 'c', (byte) -1, Long.MIN_VALUE,
            1.0, -0.0, 0.001, 1e-4, 9999999.0, 1e7, 1.25e-10, 0.1f, 1e10f, Double.NaN, Float.NEGATIVE_INFINITY,
            new AtomicInteger(-4), new AtomicLong(5), new AtomicBoolean(true), BigInteger.ZERO,
            new BigInteger("-123456789012345678901234567890"), new BigDecimal("0"), new BigDecimal("0.00"),
            new BigDecimal("-12.50"), new BigDecimal("0.000001"), new BigDecimal("1E-7"), new BigDecimal("-1.23E+5"),
            new BigDecimal("123456789012345678901234567890.123"), new UUID(-1, 1), Instant.EPOCH,
            Instant.ofEpochSecond(-1, 5), Instant.ofEpochMilli(1_700_000_000_120L), Duration.ZERO,
            Duration.ofMillis(-1500), Duration.ofSeconds(90_061, 10), Duration.ofMinutes(10), Duration.ofSeconds(20),
            LocalDate.of(-5, 1, 2), LocalDate.of(12_345, 1, 2), LocalTime.NOON, LocalTime.of(1, 2, 3, 4000),
            LocalDateTime.of(2024, 2, 29, 23, 59, 59), OffsetDateTime.parse("2024-01-01T00:00+05:30"),
            ZonedDateTime.parse("2024-07-01T12:00+02:00[Europe/Paris]"), ZonedDateTime.parse("2024-07-01T12:00Z"),
            new File("a/b"), Paths.get("/a/b"), new URL("https://example.com:8/a?b#c"), new URL("file:/a"),
            URI.create("urn:a:b"), Pattern.compile("a+"), StandardCharsets.UTF_8, Currency.getInstance("EUR"),
            InetAddress.getByAddress("host", new byte[] {(byte) 192, 0, 2, 1}),
            new StackTraceElement("A", "run", "A.java", 3), Double.MIN_VALUE, -Float.MIN_VALUE, Double.MAX_VALUE,
            Instant.MAX, Instant.MIN, Instant.parse("+10000-02-29T00:00:00Z"), Instant.parse("-0001-12-31T23:59:59.000001Z"),
            LocalDateTime.MAX, LocalDateTime.MIN, Duration.ofSeconds(Long.MIN_VALUE), Duration.ofNanos(-1),
            Iterable.class.getMethod("spliterator"), Iterable.class.getMethod("iterator"),
            Comparator.class.getMethod("naturalOrder"), AbstractList.class.getMethod("clear"),
            Object.class.getMethod("toString"), Unknown.class.getMethod("size"),
        }) {
            record("text", value, "text", quote(value.toString()));
        }
        record("text", new char[] {'a', '\u65e5'}, "text", quote("a\u65e5"));
        record("text", Colour.GREEN, "text", quote(Colour.GREEN.name()));
        record("text", Map.Entry.class, "text", quote(Map.Entry.class.getName()));
        record("text", new Thread("named") { String name = "hiding"; }, "text", quote("named"));
        for (long millis : new long[] {1_700_000_000_123L, -1, Long.MAX_VALUE, Long.MIN_VALUE}) {
            record("text", new Date(millis), "text", quote(Instant.ofEpochMilli(millis).toString()));
        }
        java.sql.Timestamp timestamp = java.sql.Timestamp.from(Instant.ofEpochSecond(5, 6));
        record("text", timestamp, "text", quote(timestamp.toInstant().toString()));
    }

    static void bytes() throws Exception {
        byte[] content = "header \u00e9 body".getBytes(StandardCharsets.UTF_8);
        ByteArrayOutputStream stream = new ByteArrayOutputStream(100);
        stream.write(content);
        record("bytes", content, "utf8", quote("header \u00e9 body"));
        ByteArrayInputStream part = new ByteArrayInputStream(content, 7, 4);
        part.read();
        record("bytes", part, "utf8", quote("\u00e9 b"));
        record("bytes", new ByteArrayInputStream(content, 99, 1), "utf8", quote(""));
        record("bytes", stream, "utf8", quote(stream.toString("UTF-8")));
        record("bytes", ByteBuffer.wrap(content, 7, 2).slice().asReadOnlyBuffer(), "utf8", quote("\u00e9"));
    }

    static boolean has(Class<?> type, String method) {
        return Arrays.stream(type.getMethods()).anyMatch(candidate -> candidate.getName().equals(method));
    }

    static void add(String name, Object value) throws Exception {
        Integer size = null;
        if (value instanceof Collection) size = ((Collection) value).size();
        if (value instanceof Map) size = ((Map) value).size();
        if (value.getClass().isArray()) size = Array.getLength(value);
        record(name, value, "json", json(value), "size", String.valueOf(size));
    }

    /** A collection that must read as a plain object. */
    static void add(String name, Object value, Void noSize) {
        record(name, value, "class", quote(value.getClass().getName()), "size", "null");
    }

    static void record(String name, Object value, String... members) {
        Case added = new Case();
        added.name = cases.size() + " " + value.getClass().getName() + ": " + name;
        added.value = value;
        cases.add(added);
        expected.print("{\"name\":" + quote(added.name));
        for (int i = 0; i < members.length; i += 2) expected.print("," + quote(members[i]) + ":" + members[i + 1]);
        expected.println("}");
    }

    static String json(Object value) throws Exception {
        return json(value, Collections.newSetFromMap(new IdentityHashMap<>()));
    }

    static String json(Object value, Set<Object> seen) throws Exception {
        if (value == null) return "null";
        if (value instanceof String || value instanceof Character) return quote(value.toString());
        if (value instanceof Enum) return quote(((Enum) value).name());
        if (value instanceof Boolean) return value.toString();
        if (value instanceof Number) {
            return Double.isFinite(((Number) value).doubleValue()) ? value.toString() : quote(value.toString());
        }
        if (!seen.add(value)) return "{\"$ref\":\"0x0\"}";
        if (value instanceof Map) return mapJson((Map) value, seen);
        StringJoiner elements = new StringJoiner(",", "[", "]");
        if (value instanceof Collection) {
            for (Object element : (Collection) value) elements.add(json(element, seen));
        } else if (value.getClass().isArray()) {
            for (int i = 0; i < Array.getLength(value); i++) elements.add(json(Array.get(value, i), seen));
        } else {
            return "{\"$class\":" + quote(value.getClass().getName()) + ",\"$address\":\"0x0\""
                + fieldsJson(value, value.getClass(), new HashSet<>(), seen) + "}";
        }
        return elements.toString();
    }

    static String mapJson(Map<Object, Object> map, Set<Object> seen) throws Exception {
        boolean named = map.keySet().stream().allMatch(key -> key instanceof String);
        StringJoiner entries = named ? new StringJoiner(",", "{", "}") : new StringJoiner(",", "[", "]");
        for (Map.Entry entry : map.entrySet()) {
            String key = json(entry.getKey(), seen);
            String value = json(entry.getValue(), seen);
            entries.add(named ? key + ":" + value : "{\"key\":" + key + ",\"value\":" + value + "}");
        }
        return entries.toString();
    }

    static String fieldsJson(Object value, Class<?> type, Set<String> hiding, Set<Object> seen) throws Exception {
        if (type == Object.class) return "";
        Set<String> names = new HashSet<>(hiding);
        for (Field field : type.getDeclaredFields()) names.add(field.getName());
        StringBuilder json = new StringBuilder(fieldsJson(value, type.getSuperclass(), names, seen));
        for (Field field : type.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers())) continue;
            field.setAccessible(true);
            String name = hiding.contains(field.getName()) ? type.getName() + "." + field.getName() : field.getName();
            json.append(',').append(quote(name)).append(':').append(json(field.get(value), seen));
        }
        return json.toString();
    }

    static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.codePoints().forEach(point -> {
            boolean isPlain = point >= ' ' && point != '"' && point != '\\' && (point < 0xd800 || point > 0xdfff);
            if (isPlain) quoted.appendCodePoint(point);
            else quoted.append(String.format("\\u%04x", point));
        });
        return quoted.append('"').toString();
    }
}
