//! A stream to a PulseAudio or PipeWire server.
//!
//! This speaks the server's protocol itself, so it needs no library to build or to run, and no
//! foreign thread ever calls into the plugin.

use std::io::{BufReader, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::thread::JoinHandle;

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{
    self, AuthParams, AuthReply, ChannelMap, Command, CommandReply, CreatePlaybackStreamReply,
    PlaybackStreamParams, Prop, Props, ProtocolError, SampleFormat, SampleSpec, SetClientNameReply,
};

use super::Render;
use crate::mixer::SAMPLE_RATE;

/// The time from mixing a sound to hearing it that the server is asked for.
const LATENCY_MS: u32 = 40;
const FRAME_BYTES: usize = size_of::<[f32; 2]>();
/// The most frames in one message.
const BLOCK: usize = 1024;

pub struct Device {
    socket: UnixStream,
    /// It gives the reason for which the stream ended.
    thread: Option<JoinHandle<String>>,
}

impl Device {
    /// Connects, and leaves all that waits for the server to the thread.
    pub fn open(render: impl Render) -> Result<Self, String> {
        let socket = super::socket::connect(|name| std::env::var_os(name))?;
        let server = Server {
            socket: BufReader::new(socket.try_clone().map_err(|error| error.to_string())?),
            version: protocol::MAX_VERSION,
        };
        let run = move || match server.play(SAMPLE_RATE, render) {
            Ok(()) => "the sound server ended the stream".to_owned(),
            Err(error) => format!("the sound server failed: {error}"),
        };
        let thread = std::thread::Builder::new().name("rekindle-audio".into()).spawn(run);
        Ok(Self { socket, thread: Some(thread.map_err(|error| error.to_string())?) })
    }

    /// Why it has stopped, if it has.
    pub fn failure(&mut self) -> Option<String> {
        let thread = self.thread.take_if(|thread| thread.is_finished())?;
        Some(thread.join().unwrap_or_else(|_| "the mixer panicked".into()))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // The thread only ever waits on the socket, so this wakes it even if the server hangs.
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Server {
    socket: BufReader<UnixStream>,
    version: u16,
}

type PulseResult<T = ()> = Result<T, ProtocolError>;

impl Server {
    fn play(mut self, sample_rate: u32, mut render: impl Render) -> PulseResult {
        let stream = self.create_stream(sample_rate)?;
        let (mut frames, mut bytes) = ([[0.0; 2]; BLOCK], Vec::new());
        let mut wanted = stream.requested_bytes as usize;
        loop {
            while wanted >= FRAME_BYTES {
                let frames = &mut frames[..BLOCK.min(wanted / FRAME_BYTES)];
                render(frames, sample_rate);
                bytes.clear();
                bytes.extend(frames.as_flattened().iter().flat_map(|sample| sample.to_le_bytes()));
                protocol::write_memblock(self.socket.get_mut(), stream.channel, &bytes, 0)?;
                wanted -= size_of_val(frames);
            }
            let message = self.receive()?;
            // Other notices, of which some cannot be parsed, ask nothing of a client.
            match protocol::read_command_message(&mut &message[..], self.version) {
                Ok((_, Command::Request(request))) => wanted += request.length as usize,
                Ok((_, Command::PlaybackStreamKilled(_))) => return Ok(()),
                _ => {}
            }
        }
    }

    fn create_stream(&mut self, sample_rate: u32) -> PulseResult<CreatePlaybackStreamReply> {
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let reply: AuthReply = self.ask(Command::Auth(AuthParams {
            version: self.version,
            supports_shm: false,
            supports_memfd: false,
            // A server that knows its clients by their user still wants one of the right length.
            cookie: cookie.unwrap_or_else(|| vec![0; 256]),
        }))?;
        self.version = self.version.min(reply.version);

        let mut client = Props::new();
        client.set(Prop::ApplicationName, c"Rekindle");
        self.ask::<SetClientNameReply>(Command::SetClientName(client))?;

        let mut props = Props::new();
        props.set(Prop::MediaName, c"Game");
        props.set(Prop::MediaRole, c"game");
        let target_length = sample_rate * LATENCY_MS / 1000 * FRAME_BYTES as u32;
        self.ask(Command::CreatePlaybackStream(PlaybackStreamParams {
            sample_spec: SampleSpec { format: SampleFormat::Float32Le, channels: 2, sample_rate },
            channel_map: ChannelMap::stereo(),
            buffer_attr: BufferAttr { target_length, ..BufferAttr::default() },
            flags: StreamFlags { adjust_latency: true, ..StreamFlags::default() },
            props,
            ..PlaybackStreamParams::default()
        }))
    }

    fn ask<R: CommandReply>(&mut self, command: Command) -> PulseResult<R> {
        protocol::write_command_message(self.socket.get_mut(), 0, &command, self.version)?;
        loop {
            match protocol::read_reply_message(&mut &self.receive()?[..], self.version) {
                Err(ProtocolError::UnexpectedCommand(_)) => {}
                reply => return reply.map(|(_, reply)| reply),
            }
        }
    }

    /// One whole message, so that the next is found whatever is made of this one.
    fn receive(&mut self) -> PulseResult<Vec<u8>> {
        let mut message = vec![0; protocol::DESCRIPTOR_SIZE];
        self.socket.read_exact(&mut message)?;
        let length = protocol::read_descriptor(&mut &message[..])?.length;
        self.socket.by_ref().take(length.into()).read_to_end(&mut message)?;
        Ok(message)
    }
}
