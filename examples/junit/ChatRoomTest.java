import org.junit.jupiter.api.Test;

class ChatRoomTest {
    /** It is a field so that it is still alive when the heap is dumped. */
    private final ChatRoom room = new ChatRoom();

    @Test
    void forgetsVisitorsWhoHaveLeft() throws Exception {
        HeapGate.assertNoLeak(() -> {
            for (int i = 0; i < 5000; i++) {
                room.leave(room.enter());
            }
        });
    }
}
