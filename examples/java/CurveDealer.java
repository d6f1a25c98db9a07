// A DEALER socket with keys. Debian's JeroMQ, 0.3.6, has no CURVE, so this one is libzmq's.

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

class CurveDealer implements Client.Dealer {
    interface Zmq extends Library {
        int DEALER = 5, RCVTIMEO = 27, PUBLICKEY = 48, SECRETKEY = 49, SERVERKEY = 50;

        Pointer zmq_ctx_new();
        Pointer zmq_socket(Pointer context, int type);
        int zmq_setsockopt(Pointer socket, int option, String value, NativeLong size);
        int zmq_setsockopt(Pointer socket, int option, IntByReference value, NativeLong size);
        int zmq_connect(Pointer socket, String endpoint);
        int zmq_send(Pointer socket, byte[] frame, NativeLong size, int flags);
        int zmq_msg_init(Pointer message);
        int zmq_msg_recv(Pointer message, Pointer socket, int flags);
        Pointer zmq_msg_data(Pointer message);
    }

    private final Zmq zmq = Native.load("zmq", Zmq.class);
    private final Pointer socket = zmq.zmq_socket(zmq.zmq_ctx_new(), Zmq.DEALER);
    private final Pointer message = new Pointer(Native.malloc(64)); // a zmq_msg_t

    CurveDealer(String endpoint, String keyFile, String serverKeyFile) throws IOException {
        setKey(Zmq.SERVERKEY, serverKeyFile, "public-key");
        setKey(Zmq.PUBLICKEY, keyFile, "public-key");
        setKey(Zmq.SECRETKEY, keyFile + "_secret", "secret-key");
        zmq.zmq_setsockopt(socket, Zmq.RCVTIMEO, new IntByReference(Client.POLL_MS),
                           new NativeLong(4));
        zmq.zmq_msg_init(message);
        if (zmq.zmq_connect(socket, endpoint) != 0)
            throw new IOException(endpoint + " is not an endpoint");
    }

    private void setKey(int option, String file, String name) throws IOException {
        var key = Pattern.compile(name + " = \"(.{40})\"").matcher(Files.readString(Path.of(file)));
        if (!key.find()
            || zmq.zmq_setsockopt(socket, option, key.group(1), new NativeLong(41)) != 0)
            throw new IOException(file + " holds no " + name);
    }

    public void send(byte[] frame) {
        zmq.zmq_send(socket, frame, new NativeLong(frame.length), 0);
    }

    public byte[] receive() {
        int size = zmq.zmq_msg_recv(message, socket, 0);
        return size < 0 ? null : zmq.zmq_msg_data(message).getByteArray(0, size);
    }
}
