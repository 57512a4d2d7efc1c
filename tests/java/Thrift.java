import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.BiConsumer;

/** Fills fields wastefully, and writes to {@code savings.txt} what the JVM saves when each is filled frugally. */
public class Thrift {
    static class Parcel {
        Object country, stamp, notes, stops, labels, weights;
    }

    static final Parcel[] parcels = new Parcel[4000];
    static final int[] STAMP = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    static final List<Object> messages = new ArrayList<>();
    static boolean frugal;

    public static void main(String[] args) throws Exception {
        Arrays.setAll(parcels, number -> new Parcel());
        try (PrintWriter out = new PrintWriter("savings.txt")) {
            measure(out, "country|duplicate strings", (parcel, number) -> {
                String country = new StringBuilder("Kingdom number ").append(number % 20).toString();
                parcel.country = frugal ? country.intern() : country;
            });
            measure(out, "stamp|duplicate arrays", (parcel, number) -> parcel.stamp = frugal ? STAMP : STAMP.clone());
            measure(out, "notes|empty collections", (parcel, number) -> parcel.notes = frugal ? null : new HashSet<>());
            measure(out, "stops|sparse collections", (parcel, number) -> {
                List<Object> stops = new ArrayList<>(frugal ? 2 : 100);
                Collections.addAll(stops, "here", "there");
                parcel.stops = stops;
            });
            measure(out, "labels|sparse collections", (parcel, number) -> {
                Map<Object, Object> labels = new HashMap<>(frugal ? 8 : 256);
                for (String label : new String[] {"a", "b", "c", "d"}) labels.put(label, label);
                parcel.labels = labels;
            });
            measure(out, "weights|boxes", (parcel, number) -> {
                Long[] boxed = new Long[10];
                Arrays.setAll(boxed, place -> 1000L + place);
                parcel.weights = frugal ? new long[10] : boxed;
            });
        }
        hideMessages();
        System.out.println("ready");
        System.in.read();
    }

    static void measure(PrintWriter out, String name, BiConsumer<Parcel, Integer> fill) {
        long[] used = new long[2];
        for (int round = 0; round < 2; round++) {
            frugal = round == 0;
            for (int number = 0; number < parcels.length; number++) fill.accept(parcels[number], number);
            System.gc();
            used[round] = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        }
        out.println("Thrift$Parcel." + name + "=" + (used[1] - used[0]));
    }

    /** Each has the word at the next position. It is no literal, so that the heap has it nowhere else. */
    static void hideMessages() {
        String word = new StringBuilder("1700-\u00e9fac").reverse().toString();
        messages.add("<" + word + ">");
        messages.add("\u20ac<" + word + ">");
        messages.add(new StringBuilder("..<").append(word).append('>'));
        messages.add(new StringBuffer("\u20ac..<").append(word).append('>'));
        messages.add(("....<" + word + ">").toCharArray());
        messages.add((".....<" + word + ">").getBytes(StandardCharsets.UTF_8));
        messages.add(("......<" + word + ">").getBytes(StandardCharsets.ISO_8859_1));
        messages.add(("...<" + word + ">").getBytes(StandardCharsets.UTF_16BE));
        messages.add(("....<" + word + ">").getBytes(StandardCharsets.UTF_16LE));
    }
}
