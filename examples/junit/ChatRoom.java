import java.util.HashMap;
import java.util.Map;

/** The code under test. With {@code -Dleak=true} it has a bug: it never forgets a visitor who has left. */
public final class ChatRoom {
    private static final boolean LEAKS = Boolean.getBoolean("leak");

    static final class Visitor {
        final byte[] unread = new byte[2048];
    }

    private final Map<Long, Visitor> visitors = new HashMap<>();
    private long nextTicket;

    public long enter() {
        visitors.put(nextTicket, new Visitor());
        return nextTicket++;
    }

    public void leave(long ticket) {
        if (!LEAKS) {
            visitors.remove(ticket);
        }
    }
}
