package com.example.proxy;

import com.example.Scenario;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;

/** A handler drops pooled Netty buffers without releasing them, so the pool takes chunk after chunk of direct memory. */
public class UnreleasedBuffers extends Scenario {
    /** One direct arena, with chunks of 2 MiB. */
    static final PooledByteBufAllocator allocator = new PooledByteBufAllocator(true, 0, 1, 8 * KB, 8);

    protected void run() {
        for (int i = 0; i < 900; i++) {
            ByteBuf frame = allocator.directBuffer(32 * KB).writeInt(i);
            if (fixed) frame.release();
        }
    }

    protected long nativeBytes() {
        return allocator.metric().usedDirectMemory();
    }
}
