//! The stream under a connection. The client library would send a password however a server asks for it, so the stream
//! is where one in clear is held back.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

pub(super) const PASSWORD_IN_CLEAR: &str =
    "the server asks for the password in clear, and the connection has no TLS";
const KEEPALIVE_IDLE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) enum Peer {
    Tcp(SocketAddr),
    #[cfg(unix)]
    Unix(std::path::PathBuf),
}

trait Duplex: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Duplex for T {}

pub(super) struct Socket {
    stream: Pin<Box<dyn Duplex>>,
    /// The message that must not be written. Under TLS it never is.
    withheld: Option<Vec<u8>>,
}

impl Peer {
    pub(super) fn is_tcp(&self) -> bool {
        matches!(self, Self::Tcp(_))
    }

    pub(super) fn is_remote(&self) -> bool {
        matches!(self, Self::Tcp(address) if !address.ip().to_canonical().is_loopback())
    }

    pub(super) async fn open(&self) -> io::Result<Socket> {
        let stream: Pin<Box<dyn Duplex>> = match self {
            Self::Tcp(address) => {
                let stream = TcpStream::connect(address).await?;
                stream.set_nodelay(true)?;
                SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE_IDLE))?;
                Box::pin(stream)
            }
            #[cfg(unix)]
            Self::Unix(path) => Box::pin(tokio::net::UnixStream::connect(path).await?),
        };
        Ok(Socket { stream, withheld: None })
    }
}

impl Socket {
    pub(super) fn withhold(&mut self, password: &str) {
        let length = password.len() as u32 + 5;
        self.withheld = Some([b"p", &length.to_be_bytes()[..], password.as_bytes(), b"\0"].concat());
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        if self.withheld.as_ref().is_some_and(|message| bytes.starts_with(message)) {
            return Poll::Ready(Err(io::Error::other(PASSWORD_IN_CLEAR)));
        }
        self.stream.as_mut().poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_shutdown(context)
    }
}
