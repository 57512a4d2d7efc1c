import clojure.lang.*;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.*;
import gnu.trove.TDecorators;
import io.netty.buffer.*;
import it.unimi.dsi.fastutil.doubles.*;
import it.unimi.dsi.fastutil.ints.*;
import it.unimi.dsi.fastutil.longs.*;
import it.unimi.dsi.fastutil.objects.*;
import java.io.File;
import java.io.PrintWriter;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import kotlin.collections.CollectionsKt;
import kotlin.collections.MapsKt;
import kotlin.collections.SetsKt;

/** Does for the collections of libraries what {@link Kinds} does for the JDK's. The arguments are jars of Scala's library. */
@SuppressWarnings({"unchecked", "rawtypes"})
public class Libraries {
    static final String UNORDERED = " in any order";
    /** Marks a collection that the tables leave out. */
    static final String UNLISTED = " [unlisted]";

    /** Keeps weak keys and values alive. */
    static final List<Object> kept = new ArrayList<>();
    static final Int2ObjectMap<String> byNumber = new Int2ObjectOpenHashMap<>(new int[] {0, 7}, new String[] {"zero", "seven"});
    static final Object2DoubleMap<String> weights = new Object2DoubleOpenHashMap<>(new String[] {"a"}, new double[] {1.5});
    static final IPersistentList tails = PersistentList.create(Arrays.asList("a", "b"));

    public static void main(String[] args) throws Exception {
        Kinds.expected = new PrintWriter("expected.jsonl", "UTF-8");
        // Clojure's classes must be initialized from this one.
        RT.seq(null);
        List<ClassLoader> scalas = new ArrayList<>();
        for (String jar : args) scalas.add(new URLClassLoader(new URL[] {new File(jar).toURI().toURL()}));
        for (int size : new int[] {0, 1, 2, 3, 4, 32, 33, 1100}) {
            List<Object> words = new ArrayList<>();
            // "Aa" and "BB" have the same hash, so each word has a rival.
            for (int i = 0; i < size; i++) words.add((i % 2 == 0 ? "Aa" : "BB") + i / 2 * 7919 % 10_007);
            Map<Object, Object> entries = new LinkedHashMap<>();
            for (Object word : words) entries.put(word, "of " + word);
            kept.add(entries);
            caches(entries);
            guava(entries);
            kotlin(words, entries);
            queues(words);
            primitives(size);
            if (size == 3 || size > 32) words.set(1, null);
            if (size == 3 || size > 32) entries.put("nothing", null);
            clojure(words, entries);
            for (ClassLoader scala : scalas) scala(scala, words, entries);
            if (size > 2) entries.put(null, "of nothing");
            openTables(entries);
        }
        List<Object> numbers = new ArrayList<>();
        for (int i = 0; i < 34_000; i++) numbers.add(i % 100);
        Kinds.add("three levels", PersistentVector.create(numbers));
        for (ClassLoader scala : scalas) vectors(scala, numbers);
        loading();
        buffers();
        Kinds.expected.close();
        System.out.println("ready");
        System.in.read();
    }

    /** Expects the content of {@code view}, which the library itself has read from {@code value}. */
    static void add(String name, Object value, Object view) throws Exception {
        int size = view instanceof Map ? ((Map) view).size() : ((Collection) view).size();
        Kinds.record(name, value, "json", Kinds.json(view), "size", String.valueOf(size));
    }

    static void caches(Map<Object, Object> entries) throws Exception {
        for (Caffeine builder : new Caffeine[] {
            Caffeine.newBuilder(), Caffeine.newBuilder().maximumSize(500), Caffeine.newBuilder().weakKeys().weakValues(),
            Caffeine.newBuilder().softValues().expireAfterWrite(1, TimeUnit.DAYS),
        }) {
            com.github.benmanes.caffeine.cache.Cache cache = builder.executor(Runnable::run).build(key -> key);
            cache.putAll(entries);
            cache.cleanUp();
            add("Caffeine", cache, cache.asMap());
        }
        for (CacheBuilder builder : new CacheBuilder[] {
            CacheBuilder.newBuilder(), CacheBuilder.newBuilder().maximumWeight(900).weigher((key, value) -> 2),
            CacheBuilder.newBuilder().weakKeys().weakValues(), CacheBuilder.newBuilder().softValues().expireAfterWrite(1, TimeUnit.DAYS),
        }) {
            com.google.common.cache.Cache cache = builder.build();
            cache.putAll(entries);
            add("Guava", cache, cache.asMap());
        }
    }

    /** A value that is being loaded is not in the cache yet. */
    static void loading() throws Exception {
        com.google.common.cache.Cache<String, String> cache = CacheBuilder.newBuilder().build();
        cache.put("there", "already");
        CountDownLatch started = new CountDownLatch(1);
        Thread loader = new Thread(new java.util.concurrent.FutureTask<>(() -> cache.get("coming", () -> {
            started.countDown();
            while (true) LockSupport.park();
        })));
        loader.setDaemon(true);
        loader.start();
        started.await();
        add("loading", cache, cache.asMap());
    }

    static void guava(Map<Object, Object> entries) throws Exception {
        for (MapMaker maker : new MapMaker[] {new MapMaker().weakKeys(), new MapMaker().weakValues()}) {
            Kinds.add("made", filled(maker.makeMap(), entries));
        }
        Table table = HashBasedTable.create();
        entries.forEach((key, value) -> table.put(value.toString().length(), key, value));
        add("table", table, table.rowMap());
        for (Multimap multimap : new Multimap[] {
            ArrayListMultimap.create(), HashMultimap.create(), LinkedHashMultimap.create(), TreeMultimap.create(),
            Multimaps.synchronizedListMultimap(ArrayListMultimap.create()),
        }) {
            entries.keySet().forEach(key -> multimap.put(key.toString().substring(0, 3), key));
            add("multimap", multimap, multimap.asMap());
            add("unmodifiable", Multimaps.unmodifiableMultimap(multimap), multimap.asMap());
            add("immutable", ImmutableListMultimap.copyOf(multimap), multimap.asMap());
        }
        Kinds.add("bimap", HashBiMap.create(entries));
        Queue recent = EvictingQueue.create(10);
        recent.addAll(entries.keySet());
        Kinds.add("evicting", recent);
    }

    static void kotlin(List<Object> words, Map<Object, Object> entries) throws Exception {
        kotlin.collections.ArrayDeque deque = new kotlin.collections.ArrayDeque();
        words.forEach(deque::addFirst);
        List list = CollectionsKt.createListBuilder();
        list.addAll(words);
        Set set = SetsKt.createSetBuilder();
        set.addAll(words);
        Map map = filled(MapsKt.createMapBuilder(), entries);
        for (Object made : new Object[] {
            deque, CollectionsKt.build(list), SetsKt.build(set), MapsKt.build(map), CollectionsKt.asReversed(new ArrayList(words)),
            MapsKt.withDefault(new HashMap(entries), key -> key), CollectionsKt.emptyList(), SetsKt.emptySet(), MapsKt.emptyMap(),
        }) {
            Kinds.add("Kotlin", made);
        }
    }

    static void queues(List<Object> words) throws Exception {
        List<Queue> queues = new ArrayList<>();
        for (String name : "SpscArray MpscArray SpmcArray MpmcArray MpscChunkedArray MpscGrowableArray SpscChunkedArray SpscGrowableArray atomic.MpscAtomicArray atomic.MpmcAtomicArray".split(" ")) {
            queues.add((Queue) Class.forName("org.jctools.queues." + name + "Queue").getConstructor(int.class).newInstance(2048));
        }
        for (String name : "MpscUnboundedArray SpscUnboundedArray atomic.MpscUnboundedAtomicArray atomic.SpscUnboundedAtomicArray".split(" ")) {
            queues.add((Queue) Class.forName("org.jctools.queues." + name + "Queue").getConstructor(int.class).newInstance(16));
        }
        queues.add(new org.jctools.queues.SpscLinkedQueue());
        queues.add(org.jctools.queues.MpscLinkedQueue.newMpscLinkedQueue());
        queues.add(io.netty.util.internal.PlatformDependent.newMpscQueue());
        for (Queue queue : queues) {
            // The counters pass the end of the array. These queues have no iterators.
            for (int i = 0; i < 3000; i++) {
                queue.add("gone");
                queue.remove();
            }
            queue.add("gone");
            queue.addAll(words);
            queue.remove();
            add("JCTools", queue, words);
        }
        List fast = new com.zaxxer.hikari.util.FastList(Object.class);
        io.reactivex.rxjava3.internal.util.OpenHashSet open = new io.reactivex.rxjava3.internal.util.OpenHashSet();
        words.forEach(fast::add);
        words.forEach(open::add);
        add("HikariCP", fast, words);
        add("RxJava" + UNORDERED, open, words);
    }

    static void clojure(List<Object> words, Map<Object, Object> entries) throws Exception {
        IPersistentVector grown = PersistentVector.EMPTY;
        for (Object word : words) grown = grown.cons(word);
        Kinds.add("Clojure", grown);
        Kinds.add("Clojure", PersistentVector.create(words));
        Kinds.add("nils", PersistentVector.create(Collections.nCopies(words.size(), null)));
        Kinds.add("Clojure" + UNLISTED, PersistentList.create(words));
        Kinds.add("Clojure", PersistentHashMap.create(entries));
        Kinds.add("Clojure", PersistentHashMap.create(entries).assoc(null, "of nil").without("Aa0"));
        Kinds.add("Clojure", PersistentArrayMap.create(entries));
        Kinds.add("Clojure", PersistentTreeMap.create(entries));
        Kinds.add("Clojure", PersistentHashSet.create(words));
        Kinds.add("Clojure", PersistentTreeSet.create(RT.seq(words)));
    }

    static void scala(ClassLoader scala, List<Object> words, Map<Object, Object> entries) throws Exception {
        boolean isOld = scala.getResource("scala/collection/immutable/Vector1.class") == null;
        Object ordering = scala.loadClass("scala.math.Ordering$String$").getField("MODULE$").get(null);
        for (String name : ("immutable.List mutable.ArrayBuffer mutable.ListBuffer" + (isOld ? "" : " mutable.ArrayDeque mutable.Queue")).split(" ")) {
            Object made = build(call(module(scala, name), "newBuilder"), words);
            add("Scala" + (name.equals("immutable.List") ? UNLISTED : ""), made, elements(made));
        }
        vectors(scala, words);
        for (String name : "immutable.Set immutable.HashSet mutable.HashSet mutable.LinkedHashSet immutable.TreeSet".split(" ")) {
            Object module = module(scala, name);
            Object made = name.contains("Tree") ? build(call(module, "newBuilder", ordering), entries.keySet()) : build(call(module, "newBuilder"), words);
            add(caseName(name, isOld), made, elements(made));
        }
        List<Object> pairs = new ArrayList<>();
        for (Map.Entry entry : entries.entrySet()) {
            pairs.add(scala.loadClass("scala.Tuple2").getConstructors()[0].newInstance(entry.getKey(), entry.getValue()));
        }
        String maps = "immutable.Map immutable.HashMap mutable.HashMap mutable.LinkedHashMap concurrent.TrieMap immutable.TreeMap";
        for (String name : (maps + (isOld ? "" : " mutable.TreeMap")).split(" ")) {
            Object made = build(call(module(scala, name), "newBuilder", name.contains("Tree") ? new Object[] {ordering} : new Object[0]), pairs);
            Map<Object, Object> view = new LinkedHashMap<>();
            for (Object pair : elements(made)) view.put(call(pair, "_1"), call(pair, "_2"));
            add(caseName(name, isOld), made, view);
        }
    }

    static String caseName(String name, boolean isOld) {
        if (name.contains("Tree") || name.contains("Linked")) return name;
        return name + (isOld && name.startsWith("immutable") ? UNLISTED : "") + UNORDERED;
    }

    static void vectors(ClassLoader scala, List<Object> content) throws Exception {
        Object vector = build(call(module(scala, "immutable.Vector"), "newBuilder"), content);
        if (scala.getResource("scala/collection/immutable/Vector1.class") == null) {
            Kinds.add("before 2.13", vector, null);
            return;
        }
        for (Object made : new Object[] {vector, call(call(vector, "drop", 35), "prepended", "first")}) add("vector", made, elements(made));
    }

    static Object module(ClassLoader scala, String name) throws Exception {
        return scala.loadClass("scala.collection." + name + "$").getField("MODULE$").get(null);
    }

    static Object build(Object builder, Collection<Object> content) throws Exception {
        Method add = builder.getClass().getMethod("$plus$eq", Object.class);
        for (Object element : content) add.invoke(builder, new Object[] {element});
        return call(builder, "result");
    }

    static List<Object> elements(Object collection) throws Exception {
        Object iterator = call(collection, "iterator");
        Class<?> type = collection.getClass().getClassLoader().loadClass("scala.collection.Iterator");
        Method hasNext = type.getMethod("hasNext"), next = type.getMethod("next");
        List<Object> elements = new ArrayList<>();
        while ((Boolean) hasNext.invoke(iterator)) elements.add(next.invoke(iterator));
        return elements;
    }

    /** Scala's versions differ in their types, so it is called by name. */
    static Object call(Object target, String name, Object... arguments) throws Exception {
        for (Method method : target.getClass().getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) return method.invoke(target, arguments);
        }
        throw new NoSuchMethodException(target.getClass() + " " + name);
    }

    static void openTables(Map<Object, Object> entries) throws Exception {
        for (Map map : new Map[] {new Object2ObjectOpenHashMap(), new gnu.trove.map.hash.THashMap()}) {
            Kinds.add("objects" + UNORDERED, filled(map, entries));
        }
        for (Set set : new Set[] {new ObjectOpenHashSet(entries.keySet()), new gnu.trove.set.hash.THashSet(entries.keySet())}) {
            set.remove("Aa0");
            Kinds.add("objects" + UNORDERED, set);
        }
        Kinds.add("objects", filled(new Object2ObjectLinkedOpenHashMap(), entries));
        Kinds.add("objects", filled(new Object2ObjectArrayMap(), entries));
        Kinds.add("objects", new ObjectLinkedOpenHashSet(entries.keySet()));
        Kinds.add("objects", new ObjectArrayList(entries.values()));
    }

    static void primitives(int size) throws Exception {
        Map<Object, Object> names = new LinkedHashMap<>(), lengths = new LinkedHashMap<>(), halves = new LinkedHashMap<>();
        List<Integer> numbers = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            numbers.add(i * -7919);
            names.put(i * -7919, i == 2 ? null : "n" + i);
            lengths.put("n" + i, i);
            halves.put((long) i << 40, i / 2.0);
        }
        for (Object made : new Object[] {
            filled(new Int2ObjectOpenHashMap(), names), filled(new Object2IntOpenHashMap(), lengths), new Long2DoubleOpenHashMap((Map) halves),
            new IntOpenHashSet(numbers), new DoubleOpenHashSet((Collection) halves.values()), filled(new io.netty.util.collection.IntObjectHashMap(), names),
            Collections.unmodifiableMap(new Int2ObjectOpenHashMap(names)),
        }) {
            Kinds.add("primitives" + UNORDERED, made);
        }
        for (Object made : new Object[] {
            filled(new Int2ObjectLinkedOpenHashMap(), names), new IntLinkedOpenHashSet(numbers), new IntArrayList(numbers), new IntArraySet(numbers),
            Collections.synchronizedList(new IntArrayList(numbers)),
        }) {
            Kinds.add("primitives", made);
        }
        gnu.trove.map.TIntObjectMap troveNames = new gnu.trove.map.hash.TIntObjectHashMap();
        gnu.trove.map.TObjectIntMap troveLengths = new gnu.trove.map.hash.TObjectIntHashMap();
        gnu.trove.set.TIntSet troveSet = new gnu.trove.set.hash.TIntHashSet(numbers);
        gnu.trove.list.TIntList troveList = new gnu.trove.list.array.TIntArrayList();
        com.carrotsearch.hppc.IntObjectHashMap hppcNames = new com.carrotsearch.hppc.IntObjectHashMap();
        com.carrotsearch.hppc.IntHashSet hppcSet = new com.carrotsearch.hppc.IntHashSet();
        com.carrotsearch.hppc.IntArrayList hppcList = new com.carrotsearch.hppc.IntArrayList();
        com.carrotsearch.hppc.IntArrayDeque hppcDeque = new com.carrotsearch.hppc.IntArrayDeque();
        IntArrayFIFOQueue queue = new IntArrayFIFOQueue();
        lengths.forEach((name, length) -> troveLengths.put(name, (Integer) length));
        for (int number : numbers) {
            troveNames.put(number, names.get(number));
            troveList.add(number);
            hppcNames.put(number, names.get(number));
            hppcSet.add(number);
            hppcList.add(number);
            hppcDeque.addLast(number);
            queue.enqueue(number);
        }
        troveSet.remove(-7919);
        add("Trove" + UNORDERED, troveNames, names);
        add("Trove" + UNORDERED, troveLengths, lengths);
        add("Trove" + UNORDERED, troveSet, TDecorators.wrap(troveSet));
        add("HPPC" + UNORDERED, hppcNames, names);
        add("HPPC" + UNORDERED, hppcSet, numbers);
        for (Object made : new Object[] {troveList, hppcList, hppcDeque, queue}) add("numbers", made, numbers);
    }

    /** The map with all entries but the second, which leaves a gap. */
    static Map filled(Map map, Map<Object, Object> entries) {
        entries.forEach(map::put);
        if (entries.size() > 3) map.remove(entries.keySet().stream().skip(1).findFirst().get());
        return map;
    }

    static void buffers() {
        ByteBufAllocator pool = new PooledByteBufAllocator(false, 1, 0, 8192, 4);
        for (ByteBuf buffer : new ByteBuf[] {Unpooled.buffer(), pool.heapBuffer(), pool.heapBuffer()}) {
            buffer.writeCharSequence("GET /caf\u00e9 HTTP/1.1", StandardCharsets.UTF_8);
            buffer.readByte();
            for (ByteBuf view : new ByteBuf[] {
                buffer, buffer.slice(4, 6), buffer.retainedSlice(4, 10).retainedSlice(1, 5), buffer.retainedSlice(4, 10).slice(1, 5),
                buffer.duplicate(), buffer.retainedDuplicate(), buffer.slice(4, 6).duplicate(), buffer.retainedSlice(4, 6).retainedDuplicate(),
                buffer.slice(4, 6).asReadOnly(), Unpooled.unreleasableBuffer(buffer),
            }) {
                Kinds.record("bytes", view, "utf8", Kinds.quote(view.toString(0, view.writerIndex(), StandardCharsets.UTF_8)));
            }
        }
    }
}
