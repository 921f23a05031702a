package dev.holdfast.lock.spring;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.StringUtils;

/** Reads {@code 30 s}, and the space that a properties file keeps at the end of a line, in Holdfast's durations alone. */
final class SpacedDurations extends AbstractBindHandler {
    private static final ConfigurationPropertyName HOLDFAST = ConfigurationPropertyName.of("holdfast");

    SpacedDurations(BindHandler parent) {
        super(parent);
    }

    @Override
    public @Nullable Object onFailure(
            ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error) throws Exception {
        if (!HOLDFAST.isAncestorOf(name) || target.getType().toClass() != Duration.class) {
            return super.onFailure(name, target, context, error);
        }
        String typed = context.getBinder().bind(name, Bindable.of(String.class)).orElseThrow(() -> error);
        return onSuccess(name, target, context, DurationStyle.detectAndParse(StringUtils.trimAllWhitespace(typed)));
    }
}
