package com.example.builds;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import com.example.Scenario;
import org.slf4j.LoggerFactory;

/** Each build captures its log with a Logback appender, which it stops but leaves attached. */
public class StoppedAppenders extends Scenario {
    protected void run() {
        ((LoggerContext) LoggerFactory.getILoggerFactory()).reset();
        for (int i = 0; i < 400; i++) new BuildAgent().build(i);
    }
}

class ConsoleCapture extends AppenderBase<ILoggingEvent> {
    final char[] text = new char[16 * 1024];

    protected void append(ILoggingEvent event) {
        String message = event.getFormattedMessage();
        message.getChars(0, message.length(), text, 0);
    }
}

class BuildAgent {
    static final Logger log = (Logger) LoggerFactory.getLogger(BuildAgent.class);

    void build(int number) {
        ConsoleCapture capture = new ConsoleCapture();
        capture.setContext(log.getLoggerContext());
        capture.start();
        log.addAppender(capture);
        log.info("build {}", number);
        capture.stop();
        if (Scenario.fixed) log.detachAppender(capture);
    }
}
