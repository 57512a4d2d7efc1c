package com.example.broker;

import com.example.Scenario;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** Healthy: Netty's pools and a Commons Pool after a burst, with all that was borrowed given back. */
public class IdlePools extends Scenario {
    static final PooledByteBufAllocator allocator = new PooledByteBufAllocator(true, 1, 1, 8 * KB, 11);
    static final GenericObjectPool<long[]> compressors = new GenericObjectPool<>(new BasePooledObjectFactory<long[]>() {
        public long[] create() {
            return new long[32 * KB];
        }

        public PooledObject<long[]> wrap(long[] tables) {
            return new DefaultPooledObject<>(tables);
        }
    });

    protected void run() throws Exception {
        List<ByteBuf> burst = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            burst.add(allocator.directBuffer(64 * KB));
            burst.add(allocator.heapBuffer(64 * KB));
        }
        burst.forEach(ByteBuf::release);
        compressors.setMaxTotal(70);
        compressors.setMaxIdle(70);
        compressors.addObjects(70);
    }
}
