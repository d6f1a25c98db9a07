// Solves the puzzle on standard input, and shows progress. Ctrl-C cancels the job.
//
//   java Client ENDPOINT PLUGIN [NAME=VALUE...]

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.zeromq.ZMQ;
import puzzled.v1.CancelRequest;
import puzzled.v1.Reply;
import puzzled.v1.Request;
import puzzled.v1.SolveRequest;
import puzzled.v1.Status;
import sun.misc.Signal;

public class Client {
    static final int JOB = 1, CANCEL = 2, TIMEOUT_MS = 60_000, GRACE_MS = 2000, POLL_MS = 100;

    /** A DEALER socket. receive gives null if nothing has come within POLL_MS. */
    interface Dealer {
        void send(byte[] frame);

        byte[] receive();
    }

    record PlainDealer(ZMQ.Socket socket) implements Dealer {
        PlainDealer(String endpoint) {
            this(ZMQ.context(1).socket(ZMQ.DEALER));
            socket.setReceiveTimeOut(POLL_MS);
            socket.connect(endpoint);
        }

        public void send(byte[] frame) {
            socket.send(frame, 0);
        }

        public byte[] receive() {
            return socket.recv();
        }
    }

    public static void main(String[] args) throws IOException {
        var job = SolveRequest.newBuilder().setPlugin(args[1]).setTimeoutMs(TIMEOUT_MS)
                      .setWantProgress(true).setPuzzle(ByteString.readFrom(System.in));
        for (int i = 2; i < args.length; i++) {
            String[] pair = args[i].split("=", 2);
            job.putOptions(pair[0], pair[1]);
        }
        String keyFile = System.getenv("KEY_FILE");
        Dealer dealer = keyFile == null
            ? new PlainDealer(args[0])
            : new CurveDealer(args[0], keyFile, System.getenv("SERVER_KEY_FILE"));

        Reply reply = solve(dealer, job.build());
        reply.getResult().getData().writeTo(System.out);
        System.out.flush();
        if (reply.getResult().getStoppedEarly())
            System.err.println("stopped early: this is the best answer so far");
        if (reply.getStatus() != Status.STATUS_OK)
            System.err.println(reply.getStatus() + ": " + reply.getMessage());
        System.exit(reply.getStatus() == Status.STATUS_OK ? 0 : 1);
    }

    static Reply solve(Dealer dealer, SolveRequest job) throws IOException {
        // A socket belongs to one thread, so the handler only leaves a note for this one.
        var interrupted = new AtomicBoolean();
        Signal.handle(new Signal("INT"), signal -> interrupted.set(true));
        var cancel = Request.newBuilder().setId(CANCEL)
                         .setCancel(CancelRequest.newBuilder().setId(JOB)).build();

        dealer.send(Request.newBuilder().setId(JOB).setSolve(job).build().toByteArray());
        for (int silentMs = 0; silentMs < TIMEOUT_MS + GRACE_MS;) {
            if (interrupted.getAndSet(false))
                dealer.send(cancel.toByteArray());
            byte[] frame = dealer.receive();
            if (frame == null) {
                silentMs += POLL_MS;
                continue;
            }
            Reply reply = Reply.parseFrom(frame);
            if (reply.getStatus() == Status.STATUS_IN_PROGRESS)
                System.err.println("progress: " + reply.getProgress().getNote());
            else if (reply.getId() == JOB)
                return reply;
        }
        throw new IOException("no reply: check the endpoint and the keys");
    }
}
