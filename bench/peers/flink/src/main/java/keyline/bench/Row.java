package keyline.bench;

import java.io.IOException;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.CopyableValue;

/** A key and a value. It serialises itself, which avoids both a tuple's boxing and a POJO's reflection. */
public final class Row implements CopyableValue<Row> {
    long key;
    long value;

    public Row() {}

    Row(long key, long value) {
        this.key = key;
        this.value = value;
    }

    /** Changes this row in place, as object reuse allows. */
    Row withValue(long newValue) {
        value = newValue;
        return this;
    }

    @Override
    public void write(DataOutputView out) throws IOException {
        out.writeLong(key);
        out.writeLong(value);
    }

    @Override
    public void read(DataInputView in) throws IOException {
        key = in.readLong();
        value = in.readLong();
    }

    @Override
    public int getBinaryLength() {
        return 2 * Long.BYTES;
    }

    @Override
    public void copyTo(Row target) {
        target.key = key;
        target.value = value;
    }

    @Override
    public Row copy() {
        return new Row(key, value);
    }

    @Override
    public void copy(DataInputView source, DataOutputView target) throws IOException {
        target.write(source, getBinaryLength());
    }
}
