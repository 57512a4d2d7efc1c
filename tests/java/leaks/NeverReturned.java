package com.example.documents;

import com.example.Scenario;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** After a failure, a parser is not returned to its Commons Pool, which has no limit. */
public class NeverReturned extends Scenario {
    static final Converter converter = new Converter();

    protected void run() throws Exception {
        converter.parsers.setMaxTotal(-1);
        for (int i = 0; i < 2000; i++) converter.convert(i % 5 != 0);
    }
}

class Parser {
    final char[] window = new char[16_000];
}

class Converter {
    final GenericObjectPool<Parser> parsers = new GenericObjectPool<>(new BasePooledObjectFactory<Parser>() {
        public Parser create() {
            return new Parser();
        }

        public PooledObject<Parser> wrap(Parser parser) {
            return new DefaultPooledObject<>(parser);
        }
    });

    void convert(boolean isWellFormed) throws Exception {
        Parser parser = parsers.borrowObject();
        if (isWellFormed || Scenario.fixed) parsers.returnObject(parser);
    }
}
