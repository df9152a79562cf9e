! manymat for Fortran 2008: linear algebra on batches a(n,n,batch) and b(n,batch), on CPUs and NVIDIA GPUs.
!
! Compile this file with your own compiler, and link with libmanymat. It includes the .inc files that lie beside it.
module manymat
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  implicit none
  private

  public :: manymat_open, manymat_close, manymat_is_gpu, manymat_set_stream, manymat_set_threads, manymat_synchronize
  public :: manymat_analyze, manymat_free, manymat_shape, manymat_last_error

  ! The status of one matrix.
  integer, parameter, public :: manymat_done = 0, manymat_singular = 1, manymat_not_positive_definite = 2, &
    manymat_non_finite = 3, manymat_overflow = 4, manymat_no_convergence = 5

  ! What stat receives. Errors are negative, and manymat.h explains them.
  integer, parameter, public :: manymat_ok = 0, manymat_flagged = 1, manymat_error_argument = -1, manymat_error_shape = -2, &
    manymat_error_type = -3, manymat_error_option = -4, manymat_error_overlap = -5, manymat_error_device = -6, &
    manymat_error_handle = -7, manymat_error_no_gpu = -8, manymat_error_memory = -9, manymat_error_interrupted = -10, &
    manymat_error_forked = -11, manymat_error_failed = -12, manymat_error_capture = -13

  ! Until it is opened, a device is "auto". Its handle is the manymat_handle of C, and of the LAPACK-style routines.
  type, public :: manymat_device
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! Where the sparse matrices of a batch have their entries.
  type, public :: manymat_pattern
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! The manymat_array and the manymat_options of C.
  type, bind(c) :: c_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int32_t) :: type = 0
    integer(c_int64_t) :: count = 0, rows = 0, cols = 0, batch_stride = 0, row_stride = 0, col_stride = 0
  end type

  type, bind(c) :: c_options
    integer(c_int32_t) :: flags = 0
    complex(c_double) :: alpha = 0, beta = 0
    real(c_double) :: loading = 0, ridge = 0, cutoff = 0
    integer(c_int64_t) :: ddof = 0, kl = 0, ku = 0
    type(c_ptr) :: pattern = c_null_ptr
  end type

  ! A batch holds nothing yet, or memory of a device. Within this module it may also stand for an argument that was
  ! omitted, or for a Fortran array, whose strides may be no whole number of elements.
  enum, bind(c)
    enumerator :: empty, held, omitted, viewed, misaligned
  end enum

  ! Matrices in the memory of a device. Assignment makes another name for them, not a copy.
  type, public :: manymat_batch
    private
    type(c_array) :: array
    type(c_ptr) :: handle = c_null_ptr
    integer :: state = empty
    logical :: on_gpu = .false.
  end type

  integer, parameter :: max_inputs = 4, max_outputs = 3
  ! By the type of a c_array.
  integer, parameter :: type_i32 = 4, type_unwanted = -2, element_bytes(0:4) = [4, 8, 8, 16, 4]

  interface manymat_free
    module procedure free_batch, free_pattern
  end interface

  interface
    integer(c_int) function c_create(handle, device) bind(c, name='manymat_create')
      import
      type(c_ptr), intent(out) :: handle
      character(kind=c_char), intent(in) :: device(*)
    end function
    integer(c_int) function c_destroy(handle) bind(c, name='manymat_destroy')
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int) function c_get_gpu(handle, gpu) bind(c, name='manymat_get_gpu')
      import
      type(c_ptr), value :: handle
      integer(c_int), intent(inout) :: gpu
    end function
    integer(c_int) function c_set_stream(handle, stream) bind(c, name='manymat_set_stream')
      import
      type(c_ptr), value :: handle, stream
    end function
    integer(c_int) function c_set_threads(handle, threads) bind(c, name='manymat_set_threads')
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: threads
    end function
    integer(c_int) function c_synchronize(handle) bind(c, name='manymat_synchronize')
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int) function c_malloc(handle, pointer, bytes) bind(c, name='manymat_malloc')
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: pointer
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_free(handle, pointer) bind(c, name='manymat_free')
      import
      type(c_ptr), value :: handle, pointer
    end function
    integer(c_int) function c_memcpy(handle, destination, source, bytes) bind(c, name='manymat_memcpy')
      import
      type(c_ptr), value :: handle, destination, source
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_pattern_create(pattern, n, values, rows, cols, base) bind(c, name='manymat_pattern_create')
      import
      type(c_ptr), intent(out) :: pattern
      integer(c_int64_t), value :: n, values
      integer(c_int64_t), intent(in) :: rows(*), cols(*)
      integer(c_int), value :: base
    end function
    integer(c_int) function c_pattern_destroy(pattern) bind(c, name='manymat_pattern_destroy')
      import
      type(c_ptr), value :: pattern
    end function
    integer(c_int) function c_run(handle, operation, options, inputs, input_count, outputs, output_count, status) &
        bind(c, name='manymat_run')
      import
      type(c_ptr), value :: handle, status
      character(kind=c_char), intent(in) :: operation(*)
      type(c_options), intent(in) :: options
      type(c_array), intent(in) :: inputs(*), outputs(*)
      integer(c_int), value :: input_count, output_count
    end function
    integer(c_int) function c_outputs(operation, options, inputs, input_count, outputs, output_count) &
        bind(c, name='manymat_outputs')
      import
      character(kind=c_char), intent(in) :: operation(*)
      type(c_options), intent(in) :: options
      type(c_array), intent(in) :: inputs(*)
      integer(c_int), value :: input_count
      type(c_array), intent(inout) :: outputs(*)
      integer(c_int), intent(out) :: output_count
    end function
    type(c_ptr) function c_last_error() bind(c, name='manymat_last_error')
      import
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

  include 'manymat_interfaces.inc'

contains

  ! ---- Errors ----

  ! Gives the message of this thread's last call that failed in the library.
  recursive subroutine manymat_last_error(message)
    character(*), intent(out) :: message
    character(kind=c_char), pointer :: text(:)
    integer :: i

    call c_f_pointer(c_last_error(), text, [c_strlen(c_last_error())])
    message = ''
    do i = 1, min(len(message), size(text))
      message(i:i) = text(i)
    end do
  end subroutine

  ! Ends a procedure as ALLOCATE does: without stat, a failure stops the program.
  recursive subroutine fail(code, message, stat, errmsg)
    integer, intent(in) :: code
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (.not. present(stat)) then
      write (error_unit, '(2a)') 'manymat: ', trim(message)
      error stop 1
    end if
    stat = code
    if (present(errmsg)) errmsg = message
  end subroutine

  ! Ends a procedure with what the library has returned.
  recursive subroutine conclude(code, stat, errmsg)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(1000) :: message

    if (code /= manymat_ok) then
      call manymat_last_error(message)
      call fail(code, message, stat, errmsg)
    else if (present(stat)) then
      stat = manymat_ok
    end if
  end subroutine

  ! ---- Devices ----

  ! Opens "cpu", "cuda", "cuda:N" or "auto".
  recursive subroutine manymat_open(device, name, stat, errmsg)
    type(manymat_device), intent(out) :: device
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(c_create(device%handle, trim(name)//c_null_char), stat, errmsg)
  end subroutine

  ! Free the device's batches first.
  recursive subroutine manymat_close(device, stat, errmsg)
    type(manymat_device), intent(inout) :: device
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(c_destroy(device%handle), stat, errmsg)
    device%handle = c_null_ptr
  end subroutine

  recursive logical function manymat_is_gpu(device)
    type(manymat_device), intent(in) :: device
    integer(c_int) :: gpu

    gpu = -1
    manymat_is_gpu = c_get_gpu(device%handle, gpu) == manymat_ok
    manymat_is_gpu = manymat_is_gpu .and. gpu >= 0
  end function

  ! Sets the cudaStream_t of later calls.
  recursive subroutine manymat_set_stream(device, stream, stat, errmsg)
    type(manymat_device), intent(in) :: device
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(c_set_stream(device%handle, stream), stat, errmsg)
  end subroutine

  ! Lets a call use at most that many threads of the CPU; 0 is all.
  recursive subroutine manymat_set_threads(device, threads, stat, errmsg)
    type(manymat_device), intent(in) :: device
    integer, intent(in) :: threads
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(c_set_threads(device%handle, int(threads, c_int)), stat, errmsg)
  end subroutine

  ! Waits for all that was enqueued on the device's stream.
  recursive subroutine manymat_synchronize(device, stat, errmsg)
    type(manymat_device), intent(in) :: device
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(c_synchronize(device%handle), stat, errmsg)
  end subroutine

  ! ---- Sparse patterns ----

  ! Analyses matrices of order n whose value k lies in row rows(k) and column cols(k).
  recursive subroutine manymat_analyze(pattern, n, rows, cols, stat, errmsg)
    type(manymat_pattern), intent(out) :: pattern
    integer, intent(in) :: n, rows(:), cols(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (size(rows) /= size(cols)) then
      call fail(manymat_error_shape, 'rows and cols have different sizes', stat, errmsg)
    else
      call conclude(c_pattern_create(pattern%handle, int(n, c_int64_t), size(rows, kind=c_int64_t), int(rows, c_int64_t), &
        int(cols, c_int64_t), 1_c_int), stat, errmsg)
    end if
  end subroutine

  recursive subroutine free_pattern(pattern, stat, errmsg)
    type(manymat_pattern), intent(inout) :: pattern
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(c_pattern_destroy(pattern%handle), stat, errmsg)
    pattern%handle = c_null_ptr
  end subroutine

  include 'manymat_batches.inc'
  include 'manymat_procedures.inc'

end module
