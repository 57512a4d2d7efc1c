import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.security.Principal;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** Holds pieces through references of several strengths, and clears the static field that each line of input names. */
public class Freed {
    static class Piece {
        Piece next;
    }

    @Deprecated
    public static class Guest<T> { }

    static class KeptSigner { }

    static class KeptByClassValue { }

    static class KeptInDomain implements Principal {
        public String getName() {
            return "guest";
        }
    }

    static class Host extends ClassLoader {
        Class<?> admit() throws Exception {
            ByteArrayOutputStream code = new ByteArrayOutputStream();
            try (InputStream in = Freed.class.getResourceAsStream("Freed$Guest.class")) {
                for (int next; (next = in.read()) >= 0; ) code.write(next);
            }
            ProtectionDomain domain = new ProtectionDomain(null, null, this, new Principal[] {new KeptInDomain()});
            Class<?> admitted = defineClass("Freed$Guest", code.toByteArray(), 0, code.size(), domain);
            setSigners(admitted, new Object[] {new KeptSigner()});
            return admitted;
        }
    }

    static List<Piece> watched = new ArrayList<>();
    static List<Piece> sharing = new ArrayList<>();
    static SoftReference<List<Piece>> cache;
    static final List<Object> others = new ArrayList<>();
    static final Map<Piece, String> keys = new WeakHashMap<>();
    static Class<?> guest;
    static final ClassValue<Object> perClass = new ClassValue<Object>() {
        protected Object computeValue(Class<?> type) {
            return new KeptByClassValue();
        }
    };

    public static void main(String[] args) throws Exception {
        fill();
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String field; (field = input.readLine()) != null; ) {
            Freed.class.getDeclaredField(field).set(null, null);
            System.out.println("dropped");
        }
    }

    static void fill() throws Exception {
        List<Piece> cached = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            Piece piece = new Piece();
            piece.next = new Piece();
            (i % 3 == 0 ? watched : i % 3 == 1 ? sharing : cached).add(piece);
            others.add(new WeakReference<>(piece));
            keys.put(piece.next, "");
            if (i % 5 == 0) others.add(piece.next);
        }
        cache = new SoftReference<>(cached);

        guest = new Host().admit();
        perClass.get(guest);
        guest.getDeclaredConstructors();
        guest.getAnnotations();
        guest.getTypeParameters();
    }
}
