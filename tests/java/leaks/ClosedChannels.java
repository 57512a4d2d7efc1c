package com.example.gateway;

import com.example.Scenario;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.AttributeKey;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A Netty gateway notes each client's channel, and does not forget it when it closes. */
public class ClosedChannels extends Scenario {
    static final AttributeKey<byte[]> HANDSHAKE = AttributeKey.valueOf("handshake");
    static final EventLoopGroup loops = new NioEventLoopGroup(1);
    static final Presence presence = new Presence();

    protected void run() throws Exception {
        for (int i = 0; i < 600; i++) {
            Channel channel = new NioSocketChannel();
            loops.register(channel).sync();
            channel.attr(HANDSHAKE).set(new byte[20 * KB]);
            presence.join("client-" + i, channel);
            if (i % 50 != 0) channel.close().sync();
        }
    }
}

class Presence {
    final Map<String, Channel> online = new ConcurrentHashMap<>();

    void join(String client, Channel channel) {
        online.put(client, channel);
        if (Scenario.fixed) channel.closeFuture().addListener(done -> online.remove(client));
    }
}
