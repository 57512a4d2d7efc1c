package com.example.api;

import com.example.Scenario;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.io.IOException;

/** Each request registers another module with the one ObjectMapper. */
public class JacksonModules extends Scenario {
    static final Responses responses = new Responses();

    protected void run() throws Exception {
        for (int i = 0; i < 1200; i++) responses.render(new Amount());
    }
}

class Amount {
    int cents = 250;
}

class AmountSerializer extends JsonSerializer<Amount> {
    final double[] rates = new double[1200];

    public void serialize(Amount amount, JsonGenerator out, SerializerProvider provider) throws IOException {
        out.writeNumber(amount.cents * rates[0]);
    }
}

class Responses {
    final ObjectMapper mapper = new ObjectMapper();
    boolean configured;

    String render(Amount amount) throws IOException {
        if (!configured) mapper.registerModule(new SimpleModule().addSerializer(Amount.class, new AmountSerializer()));
        configured = Scenario.fixed;
        return mapper.writeValueAsString(amount);
    }
}
