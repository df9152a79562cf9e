! The part of the module manymat that keeps batches, and runs an operation on them or on arrays.

  ! ---- Batches ----

  ! Returns the rows, the columns and the number of the matrices.
  pure recursive function manymat_shape(batch) result(extents)
    type(manymat_batch), intent(in) :: batch
    integer(c_int64_t) :: extents(3)

    extents = [batch%array%rows, batch%array%cols, batch%array%count]
  end function

  pure recursive integer(c_size_t) function bytes_of(batch)
    type(manymat_batch), intent(in) :: batch

    bytes_of = product(manymat_shape(batch))*element_bytes(batch%array%type)
  end function

  ! Makes a batch of the type and the shape of another, with adjacent columns.
  recursive integer(c_int) function allocate_like(batch, model, handle) result(code)
    type(manymat_batch), intent(out) :: batch
    type(c_array), intent(in) :: model
    type(c_ptr), intent(in) :: handle

    batch%array = c_array(c_null_ptr, model%type, model%count, model%rows, model%cols, model%rows*model%cols, 1, model%rows)
    code = c_malloc(handle, batch%array%data, bytes_of(batch))
    if (code == manymat_ok) then
      batch = manymat_batch(batch%array, handle, held, manymat_is_gpu(manymat_device(handle)))
    else
      batch = manymat_batch(c_array())
    end if
  end function

  recursive subroutine free_batch(batch, stat, errmsg)
    type(manymat_batch), intent(inout) :: batch
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(c_free(batch%handle, batch%array%data), stat, errmsg)
    batch = manymat_batch(c_array())
  end subroutine

  ! Copies a contiguous array to a batch, which keeps its memory if that suits.
  recursive subroutine upload(device, array, batch, stat, errmsg)
    type(manymat_device), intent(in) :: device
    type(manymat_batch), intent(in) :: array
    type(manymat_batch), intent(inout) :: batch
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: code

    code = manymat_ok
    if (batch%state /= held .or. address(batch%handle) /= address(device%handle) .or. &
        batch%array%type /= array%array%type .or. any(manymat_shape(batch) /= manymat_shape(array))) then
      code = c_free(batch%handle, batch%array%data)
      if (code == manymat_ok) code = allocate_like(batch, array%array, device%handle)
    end if
    if (code == manymat_ok) code = c_memcpy(batch%handle, batch%array%data, array%array%data, bytes_of(batch))
    call conclude(code, stat, errmsg)
  end subroutine

  ! Copies a batch to a contiguous array. A row may go to a column.
  recursive subroutine download(batch, array, stat, errmsg)
    type(manymat_batch), intent(in) :: batch, array
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(200) :: message

    if (batch%state /= held) then
      call fail(manymat_error_argument, 'download: the batch holds nothing', stat, errmsg)
    else if (batch%array%type /= array%array%type) then
      call fail(manymat_error_type, 'download: the array has another type or kind than the batch', stat, errmsg)
    else if (any(manymat_shape(batch) /= manymat_shape(array)) .and. &
        any(manymat_shape(batch) /= manymat_shape(as_row(array, array%array%cols == 1)))) then
      write (message, '(2(a, i0, 2(" x ", i0)))') 'download: the batch is ', manymat_shape(batch), ', but the array is ', &
        manymat_shape(array)
      call fail(manymat_error_shape, message, stat, errmsg)
    else
      call conclude(c_memcpy(batch%handle, array%array%data, batch%array%data, bytes_of(batch)), stat, errmsg)
    end if
  end subroutine

  ! ---- Arguments ----

  pure recursive integer(c_intptr_t) function address(pointer)
    type(c_ptr), intent(in) :: pointer

    address = transfer(pointer, address)
  end function

  ! Describes an array, given where its first element lies, and the next in a column, in a row and in the batch.
  pure recursive type(manymat_batch) function view(type, extents, first, next)
    integer, intent(in) :: type
    integer(c_int64_t), intent(in) :: extents(3)
    type(c_ptr), intent(in) :: first, next(3)
    integer(c_int64_t) :: strides(3)
    integer :: axis

    view%state = viewed
    do axis = 1, 3
      strides(axis) = (address(next(axis)) - address(first))/element_bytes(type)
      if (address(first) + strides(axis)*element_bytes(type) /= address(next(axis))) view%state = misaligned
    end do
    view%array = c_array(first, type, extents(3), extents(1), extents(2), strides(3), strides(1), strides(2))
  end function

  ! Returns a batch of columns as one of rows, if that is wanted.
  pure recursive type(manymat_batch) function as_row(columns, wanted) result(rows)
    type(manymat_batch), intent(in) :: columns
    logical, intent(in), optional :: wanted

    rows = columns
    if (is_true(wanted)) then
      associate (a => columns%array)
        rows%array = c_array(a%data, a%type, a%count, a%cols, a%rows, a%batch_stride, a%col_stride, a%row_stride)
      end associate
    end if
  end function

  pure recursive type(manymat_batch) function maybe(batch)
    type(manymat_batch), intent(in), optional :: batch

    maybe%state = omitted
    if (present(batch)) maybe = batch
  end function

  ! Returns the output, or if that is omitted the input that it overwrites.
  pure recursive type(manymat_batch) function either(output, input)
    type(manymat_batch), intent(in) :: output, input

    either = merge(input, output, output%state == omitted)
  end function

  ! Returns an input that counts only if it is wanted.
  pure recursive type(manymat_batch) function only_if(input, wanted)
    type(manymat_batch), intent(in) :: input
    logical, intent(in) :: wanted

    only_if = merge(input, maybe(), wanted)
  end function

  pure recursive logical function is_true(flag)
    logical, intent(in), optional :: flag

    is_true = .false.
    if (present(flag)) is_true = flag
  end function

  ! Returns a number of any kind, and for anything else a NaN, which the library refuses.
  recursive complex(c_double) function number(x)
    class(*), intent(in) :: x

    select type (x)
    type is (integer)
      number = x
    type is (real(c_float))
      number = x
    type is (real(c_double))
      number = x
    type is (complex(c_float))
      number = x
    type is (complex(c_double))
      number = x
    class default
      number = ieee_value(0.0_c_double, ieee_quiet_nan)
    end select
  end function

  recursive real(c_double) function real_number(x)
    class(*), intent(in) :: x

    real_number = real(number(x))
    if (abs(aimag(number(x))) > 0) real_number = ieee_value(real_number, ieee_quiet_nan)
  end function

  ! ---- Operations ----

  ! Runs an operation whose name ends in a null. Omitted inputs come last. An omitted output is dropped if it comes after
  ! the required ones, and otherwise is unwanted. Empty outputs are allocated.
  recursive subroutine run(operation, options, inputs, outputs, required, status, device, stat, errmsg)
    character(*), intent(in) :: operation
    type(c_options), value :: options
    type(manymat_batch), intent(in) :: inputs(:)
    type(manymat_batch), intent(inout) :: outputs(:), status
    integer, intent(in) :: required
    type(manymat_device), intent(in), optional :: device
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array) :: ins(max_inputs), outs(max_outputs)
    type(c_ptr) :: handle
    integer(c_int) :: code, input_count, output_count
    integer :: i

    if (any(inputs%state == empty)) then
      call refuse(manymat_error_argument, 'an input is a batch that holds nothing')
      return
    else if (any(inputs%state == misaligned) .or. any(outputs%state == misaligned)) then
      call refuse(manymat_error_argument, 'the elements of an array are not a multiple of their size apart')
      return
    end if
    input_count = count(inputs%state /= omitted)
    output_count = required + count(outputs(required + 1:)%state /= omitted)
    ins(:input_count) = inputs(:input_count)%array
    handle = handle_for(inputs, outputs, status, device)

    code = manymat_ok
    if (any(outputs%state == empty)) then
      code = c_outputs(operation, options, ins, input_count, outs, output_count)
      do i = 1, size(outputs)
        if (code /= manymat_ok) exit
        if (outputs(i)%state == empty) code = allocate_like(outputs(i), outs(i), handle)
      end do
    end if
    outs(:size(outputs)) = outputs%array
    where (outputs%state == omitted) outs(:size(outputs))%type = type_unwanted
    if (code == manymat_ok .and. status%state == empty) then
      code = allocate_like(status, c_array(c_null_ptr, type_i32, outs(1)%count, 1, 1), handle)
    else if (status%state == omitted) then
      options%flags = ior(options%flags, flag_wait)
    end if

    if (code /= manymat_ok) then
      call conclude(code, stat, errmsg)
    else if (status%state /= omitted .and. (status%array%type /= type_i32 .or. &
        any(manymat_shape(status) /= [1_c_int64_t, 1_c_int64_t, outs(1)%count]))) then
      call refuse(manymat_error_shape, 'status must have one integer for each matrix')
    else
      code = c_run(handle, operation, options, ins, input_count, outs, output_count, status%array%data)
      if (code /= manymat_flagged .or. status%state == omitted .or. present(stat)) call conclude(code, stat, errmsg)
    end if

  contains

    recursive subroutine refuse(kind, reason)
      integer, intent(in) :: kind
      character(*), intent(in) :: reason

      call fail(kind, operation(:len(operation) - 1)//': '//reason, stat, errmsg)
    end subroutine
  end subroutine

  ! Returns the handle of the device, or else of the first batch on a GPU, or else of the first input.
  pure recursive type(c_ptr) function handle_for(inputs, outputs, status, device) result(handle)
    type(manymat_batch), intent(in) :: inputs(:), outputs(:), status
    type(manymat_device), intent(in), optional :: device
    integer :: i

    handle = merge(status%handle, inputs(1)%handle, status%on_gpu)
    do i = size(outputs), 1, -1
      if (outputs(i)%on_gpu) handle = outputs(i)%handle
    end do
    do i = size(inputs), 1, -1
      if (inputs(i)%on_gpu) handle = inputs(i)%handle
    end do
    if (present(device)) handle = device%handle
  end function
